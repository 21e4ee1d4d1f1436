#include "filter/keys/packed_keys.hpp"

#include <bit>
#include <string>
#include <type_traits>

namespace winnow {
namespace {

// A number is packed as a word that says whether it is negative, and then its bits, which are the same at any width up
// to 64 bits. A string has seven bytes in each word. The word's last byte is their count plus one, or `kGoesOn` if more
// words follow. NULL is all zeros or all ones, which no value's first word is. Under a descending key, the words of a
// value are inverted.

constexpr uint64_t kAllOnes = ~uint64_t{0};
constexpr uint64_t kNegative = 1;
constexpr uint64_t kNotNegative = 2;
constexpr size_t kBytesPerWord = 7;
constexpr uint64_t kGoesOn = kBytesPerWord + 2;

/// The number of words that a number takes, or a NULL of any type.
template <class T>
constexpr size_t kWords = std::is_same_v<T, StringRef> ? 1 : 2 + size_t{std::is_same_v<T, Int128>};

size_t WordsOf(size_t bytes) { return bytes <= kBytesPerWord ? 1 : (bytes + kBytesPerWord - 1) / kBytesPerWord; }
uint64_t NullWord(const SortKey& key) { return key.nulls_first ? 0 : kAllOnes; }
uint64_t Inversion(const SortKey& key) { return key.descending ? kAllOnes : 0; }

uint64_t* PackString(std::string_view text, uint64_t inversion, uint64_t* out) {
  const auto* next = reinterpret_cast<const uint8_t*>(text.data());
  size_t left = text.size();
  for (; left > kBytesPerWord; left -= kBytesPerWord, next += kBytesPerWord) {
    *out++ = ((__builtin_bswap64(Load<uint64_t>(next)) & ~uint64_t{0xFF}) | kGoesOn) ^ inversion;
  }
  // A short string lies in the batch, which is padded. A long one may not be, so its last eight bytes are loaded.
  const uint64_t last = text.size() <= StringRef::kInlineBytes ? Load<uint64_t>(next) & ~(kAllOnes << (8 * left))
                                                               : Load<uint64_t>(next + left - 8) >> (64 - 8 * left);
  *out++ = (__builtin_bswap64(last) | (left + 1)) ^ inversion;
  return out;
}

template <class T>
uint64_t* PackValue(const uint8_t* at, uint64_t inversion, uint64_t* out) {
  const auto value = LoadKey<T>(at);
  if constexpr (std::is_same_v<T, StringRef>) {
    return PackString(value, inversion, out);
  } else {
    const Int128 number = value;  // NOLINT(bugprone-signed-char-misuse): a number
    *out++ = (number < 0 ? kNegative : kNotNegative) ^ inversion;
    if constexpr (std::is_same_v<T, Int128>) {
      *out++ = static_cast<uint64_t>(number >> 64) ^ inversion;
    }
    *out++ = static_cast<uint64_t>(number) ^ inversion;
    return out;
  }
}

template <class T>
Cell TakeCell(const SortKey& key, const uint64_t*& in) {
  const uint64_t* words = in;
  const uint64_t inversion = Inversion(key);
  in += kWords<T>;
  if (words[0] == NullWord(key)) {
    return std::nullopt;
  }
  if constexpr (std::is_same_v<T, StringRef>) {
    std::string text;
    uint64_t end = kGoesOn;
    for (in = words; end == kGoesOn; ++in) {
      end = (*in ^ inversion) & 0xFF;
      const auto bytes = std::bit_cast<std::array<char, 8>>(__builtin_bswap64(*in ^ inversion));
      text.append(bytes.data(), std::min<size_t>(end - 1, kBytesPerWord));
    }
    return text;
  } else {
    const uint64_t sign = (words[0] ^ inversion) == kNegative ? kAllOnes : 0;
    const uint64_t high = std::is_same_v<T, Int128> ? words[1] ^ inversion : sign;
    return static_cast<Int128>((UInt128{high} << 64) | (words[kWords<T> - 1] ^ inversion));
  }
}

}  // namespace

Key Unpack(const SortOrder& order, PackedKey packed) {
  Key key(order.size());
  const uint64_t* in = packed.data();
  for (size_t i = 0; i < key.size(); ++i) {
    key[i] = VisitStorage(order[i].storage, [&]<class T>(std::type_identity<T>) { return TakeCell<T>(order[i], in); });
  }
  return key;
}

void PackedKeys::MakeRoom(size_t count) {
  size_t fixed_words = 0;
  std::fill_n(starts_.begin(), count + 1, 0);
  for (size_t key = 0; key < order_.size(); ++key) {
    const ColumnBatch& column = columns_[key];
    if (order_[key].storage != Storage::kString) {
      fixed_words += VisitStorage(order_[key].storage, []<class T>(std::type_identity<T>) { return kWords<T>; });
      continue;
    }
    for (size_t i = 0; i < count; ++i) {
      starts_[i + 1] += column.IsNull(i) ? 1 : WordsOf(StringRef::View(column.values() + i * sizeof(StringRef)).size());
    }
  }
  for (size_t i = 0, end = 0; i < count; ++i) {
    starts_[i + 1] = end += starts_[i + 1] + fixed_words;
  }
  if (const size_t bytes = starts_[count] * sizeof(uint64_t); bytes > words_.size()) {
    words_ = Buffer(allocator_, std::bit_ceil(bytes));
  }
}

void PackedKeys::Read(RowSet rows, const KeyReader& read, size_t first_key) {
  const size_t count = rows.size();
  for (size_t key = 0; key < order_.size(); ++key) {
    read(first_key + key, rows, columns_[key]);
  }
  MakeRoom(count);
  std::array<uint64_t*, kBatchRows> ends;
  for (size_t i = 0; i < count; ++i) {
    ends[i] = words_.As<uint64_t>() + starts_[i];
  }
  for (size_t key = 0; key < order_.size(); ++key) {
    const ColumnBatch& column = columns_[key];
    VisitStorage(order_[key].storage, [&]<class T>(std::type_identity<T>) {
      const uint64_t inversion = Inversion(order_[key]);
      const uint64_t null = NullWord(order_[key]);
      const uint8_t* values = column.values();
      for (size_t i = 0; i < count; ++i) {
        ends[i] = column.IsNull(i) ? std::fill_n(ends[i], kWords<T>, null)
                                   : PackValue<T>(values + i * sizeof(T), inversion, ends[i]);
      }
    });
  }
}

void GroupedKeys::Read(RowSet rows, const KeyReader& read) {
  size_ = rows.size();
  groups_.Read(rows, read);
  keys_.Read(rows, read, group_keys_);
  for (size_t i = 0; i < rows.size(); ++i) {
    uint64_t hash = 0;
    for (const uint64_t word : groups_[i]) {
      const UInt128 product = UInt128{hash ^ word} * 0x9E37'79B9'7F4A'7C15;
      hash = static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
    }
    hashes_[i] = static_cast<uint32_t>((hash * 0xD6E8'FEB8'6659'FD93) >> 32);
  }
}

}  // namespace winnow
