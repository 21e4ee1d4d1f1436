#include "filter/value_filter.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "filter/kernels/kernels.hpp"

namespace winnow {
namespace {

// Each range costs a vector pass, and each string a comparison per value. Past these counts, a binary search takes
// over, whose steps are slower but fewer.
constexpr size_t kMaxComparedRanges = 12;
constexpr size_t kMaxComparedStrings = 8;
// At most one unlisted value in 32 hits a set bit and has to be searched for. The limit keeps the bitmap within 1 MiB.
constexpr size_t kMaxHashedMembers = size_t{1} << 18;
constexpr size_t kHashBitsPerMember = 32;

uint64_t Scatter(Int128 key) { return static_cast<uint64_t>(key) * 0x9E37'79B9'7F4A'7C15; }

/// Counts the ascending numbers that are at most `key`. It has no branch on them, as each would be a toss-up.
template <class T>
ptrdiff_t CountUpTo(const std::vector<T>& numbers, std::type_identity_t<T> key) {
  size_t first = 0;
  for (size_t left = numbers.size(); left > 1; left -= left / 2) {
    first += left / 2 * static_cast<size_t>(numbers[first + left / 2] <= key);
  }
  return static_cast<ptrdiff_t>(first) + static_cast<ptrdiff_t>(!numbers.empty() && numbers[first] <= key);
}

/// Strings of one column tend to share their start, so their ends are the quickest to tell apart.
bool AreEqual(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || a.back() == b.back()) && a == b;
}

/// The kernels compare doubles and 32- and 64-bit integers in place. Other numbers are first widened to 64-bit keys.
template <class T>
constexpr bool kComparedInPlace = sizeof(T) == 8 || (std::is_integral_v<T> && sizeof(T) == 4);

std::pair<Int128, Int128> KeyLimits(Storage storage) {
  return VisitStorage(storage, []<class T>(std::type_identity<T>) {
    using Limits = std::numeric_limits<std::conditional_t<kComparedInPlace<T> && std::is_integral_v<T>, T, int64_t>>;
    return std::pair<Int128, Int128>(Limits::min(), Limits::max());
  });
}

/// Returns a string's first eight bytes as a number that sorts as they do. It reads eight, however short the string.
uint64_t HeadOf(const char* text, size_t size) {
  const auto bytes = Load<uint64_t>(reinterpret_cast<const uint8_t*>(text));
  return __builtin_bswap64(size < sizeof(bytes) ? bytes & ((uint64_t{1} << (8 * size)) - 1) : bytes);
}

}  // namespace

ValueFilter::ValueFilter(const ColumnTest& test, Storage storage)
    : column_(test.column),
      storage_(storage),
      null_passes_(test.null_passes),
      starts_inside_(test.values.starts_inside()) {
  for (const Scalar& flip : test.values.flips()) {
    if (storage == Storage::kString) {
      string_flips_.push_back(std::get<std::string>(flip));
    } else {
      number_flips_.push_back(std::get<Int128>(flip));
    }
  }
  if (storage == Storage::kString) {
    for (const std::string& flip : string_flips_) {
      flip_heads_.push_back(HeadOf((flip + std::string(sizeof(uint64_t), '\0')).data(), flip.size()));
    }
    const auto listed = (starts_inside_ ? test.values.Complement() : test.values).Members(kMaxComparedStrings);
    for (const Scalar& text : listed.value_or(std::vector<Scalar>())) {
      listed_strings_.push_back(std::get<std::string>(text));
    }
  } else if (storage != Storage::kInt128 && number_flips_.size() <= 2 * kMaxComparedRanges) {
    CompileRanges();
  } else {
    CompileHashedMembers(starts_inside_ ? test.values.Complement() : test.values);
  }
}

void ValueFilter::CompileRanges() {
  uses_ranges_ = true;
  const auto [min_key, max_key] = KeyLimits(storage_);
  for (size_t i = starts_inside_ ? 0 : 1; i <= number_flips_.size(); i += 2) {
    const Int128 low = i == 0 ? min_key : std::clamp(number_flips_[i - 1], min_key, max_key + 1);
    const Int128 end = i == number_flips_.size() ? max_key + 1 : std::clamp(number_flips_[i], min_key, max_key + 1);
    if (storage_ == Storage::kDouble) {
      AddRangesOfDoubles(low, end);
    } else {
      AddRange(low, end);
    }
  }
}

void ValueFilter::AddRange(Int128 low, Int128 end) {
  if (low < end) {
    ranges_.push_back({.low = static_cast<uint64_t>(low), .span = static_cast<uint64_t>(end - 1 - low)});
  }
}

/// Turns the keys in [low, end) into ranges of raw bits, which are a sign and a magnitude. It adds one range for the
/// positive doubles, one for the negative ones, and one for the NaNs that have the sign bit.
void ValueFilter::AddRangesOfDoubles(Int128 low, Int128 end) {
  constexpr Int128 kSign = Int128{1} << 63;
  const bool has_nan = low <= kNanKey && kNanKey < end;
  AddRange(std::max<Int128>(low, 0), has_nan ? kSign : std::min<Int128>(end, kNanKey));
  // The key -m is in [low, end) exactly if the magnitude m is in [1 - end, 1 - low). With m = 0, that covers -0.0.
  AddRange(kSign + std::max<Int128>(1 - end, 0), kSign + std::min<Int128>(1 - low, kNanKey));
  if (has_nan) {
    AddRange(kSign + kNanKey, 2 * kSign);
  }
}

void ValueFilter::CompileHashedMembers(const ValueSet& values) {
  // Wide ranges would set many bits for few flips, and so slow the set-up to spare only a short search.
  const auto members = values.Members(std::min(kMaxHashedMembers, 8 * number_flips_.size()));
  if (!members) {
    return;
  }
  const size_t bits = std::bit_ceil(std::max<size_t>(64, members->size() * kHashBitsPerMember));
  hash_shift_ = 64 - std::countr_zero(bits);
  hashed_members_.resize(MaskWords(bits));
  for (const Scalar& member : *members) {
    OrBit(hashed_members_.data(), Scatter(std::get<Int128>(member)) >> hash_shift_, true);
  }
}

template <class T>
void ValueFilter::MarkInRanges(const uint8_t* values, size_t count, uint64_t* mask) const {
  if constexpr (kComparedInPlace<T>) {
    const Kernels& kernels = ActiveKernels();
    for (const auto [low, span] : ranges_) {
      if constexpr (sizeof(T) == 4) {
        kernels.in_range32(values, count, static_cast<uint32_t>(low), static_cast<uint32_t>(span), mask);
      } else {
        kernels.in_range64(values, count, low, span, mask);
      }
    }
  } else {
    std::array<int64_t, kBatchRows> keys;
    for (size_t first = 0; first < count; first += keys.size()) {
      const size_t size = std::min(keys.size(), count - first);
      for (size_t i = 0; i < size; ++i) {
        keys[i] = LoadKey<T>(values + (first + i) * sizeof(T));  // NOLINT(bugprone-signed-char-misuse): a number
      }
      MarkInRanges<int64_t>(reinterpret_cast<const uint8_t*>(keys.data()), size, mask + first / 64);
    }
  }
}

/// The first eight bytes decide most comparisons, with no call.
ptrdiff_t ValueFilter::CountFlipsUpTo(std::string_view text) const {
  const uint64_t head = HeadOf(text.data(), text.size());
  ptrdiff_t count = CountUpTo(flip_heads_, head);
  if (count == 0 || flip_heads_[count - 1] != head) {
    return count;
  }
  const auto is_below = [](std::string_view a, const std::string& b) {
    return std::min(a.size(), b.size()) <= sizeof(uint64_t) ? a.size() < b.size() : a < b;
  };
  const auto end = string_flips_.begin() + count;
  count = head == 0 ? 0 : CountUpTo(flip_heads_, head - 1);
  return std::upper_bound(string_flips_.begin() + count, end, text, is_below) - string_flips_.begin();
}

template <class T>
void ValueFilter::MarkBySearch(const uint8_t* values, size_t count, uint64_t* mask) const {
  for (size_t i = 0; i < count; ++i) {
    const auto key = LoadKey<T>(values + i * sizeof(T));
    ptrdiff_t flips = 0;
    if constexpr (std::is_same_v<T, StringRef>) {
      flips =
          listed_strings_.empty()
              ? CountFlipsUpTo(key)
              : std::ranges::count_if(listed_strings_, [key](const std::string& text) { return AreEqual(key, text); });
    } else if (hashed_members_.empty() || GetBit(hashed_members_.data(), Scatter(key) >> hash_shift_)) {
      flips = CountUpTo(number_flips_, key);
    }
    OrBit(mask, i, starts_inside_ != (flips % 2 == 1));
  }
}

void ValueFilter::Mark(const uint8_t* values, size_t count, uint64_t* mask) const {
  VisitStorage(storage_, [&]<class T>(std::type_identity<T>) {
    if constexpr (sizeof(T) <= 8) {
      if (uses_ranges_) {
        MarkInRanges<T>(values, count, mask);
        return;
      }
    }
    MarkBySearch<T>(values, count, mask);
  });
}

void ValueFilter::MarkPacked(const PackedStrings& strings, uint64_t* mask) const {
  for (const std::string& listed : listed_strings_) {
    // Ids tend to differ near their ends, so the last word is compared first.
    const size_t tail_size = std::min(listed.size(), sizeof(uint64_t));
    const size_t tail_start = listed.size() - tail_size;
    const uint64_t tail_bits = tail_size == 0 ? 0 : ~uint64_t{0} >> (64 - 8 * tail_size);
    uint64_t tail = 0;
    std::memcpy(&tail, listed.data() + tail_start, tail_size);
    const auto [data, starts, gap] = strings;
    for (size_t i = 0; i + 1 < starts.size(); ++i) {
      const auto own_tail = Load<uint64_t>(data + std::min<size_t>(starts[i] + tail_start, starts[i + 1] - gap));
      if ((own_tail & tail_bits) == tail && strings.End(i) - starts[i] == listed.size() &&
          std::memcmp(data + starts[i], listed.data(), tail_start) == 0) {
        OrBit(mask, i, true);
      }
    }
  }
  for (size_t first = 0; starts_inside_ && first < strings.size(); first += 64) {
    mask[first / 64] ^= ~uint64_t{0} >> (64 - std::min<size_t>(64, strings.size() - first));
  }
}

void ValueFilter::Mark(const ColumnBatch& batch, BatchMask& mask) const {
  Mark(batch.values(), batch.size(), mask.data());
  for (size_t i = 0; batch.has_nulls() && i < batch.size(); ++i) {
    ClearBitIf(mask.data(), i, batch.IsNull(i));
    OrBit(mask.data(), i, batch.IsNull(i) && null_passes_);
  }
}

size_t ValueFilter::Select(const ColumnBatch& batch, RowSet rows, uint32_t* out) const {
  BatchMask mask{};
  Mark(batch, mask);
  return ActiveKernels().select(mask.data(), rows, out);
}

}  // namespace winnow
