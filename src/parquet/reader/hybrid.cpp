#include "parquet/reader/hybrid.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "encoding/byte_cursor.hpp"
#include "filter/kernels/kernels.hpp"

namespace winnow::parquet {
namespace {

constexpr const char* kLevelTooLarge = "a level or boolean is out of range";

/// Calls `repeated(at, size, value)` or `packed(at, size, bytes)` for each run, until there are `count` values.
template <class Repeated, class Packed>
void ForEachRun(const Bytes& encoded, unsigned width, size_t count, const Repeated& repeated, const Packed& packed) {
  const size_t value_bytes = (width + 7) / 8;
  const auto value_bits = static_cast<uint32_t>((uint64_t{1} << (8 * value_bytes)) - 1);
  ByteCursor in(encoded.view());
  for (size_t at = 0; at < count;) {
    const uint64_t header = in.Varint();
    size_t size = std::min<uint64_t>(header >> 1, count - at);
    if ((header & 1) != 0) {
      // Some writers leave out the padding of the last run, so only the bytes in use are asked for.
      size = std::min(size * 8, count - at);
      packed(at, size, in.Take((size * width + 7) / 8));
    } else {
      repeated(at, size, Load<uint32_t>(in.Take(value_bytes)) & value_bits);
    }
    at += size;
  }
}

/// Spreads the bits of a byte over the bytes of a word.
uint64_t SpreadBits(uint8_t bits) {
  constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
  return ((((bits * kOnes) & 0x8040'2010'0804'0201) + 0x7F * kOnes) >> 7) & kOnes;
}

void UnpackSmall(const uint8_t* packed, uint8_t largest, size_t count, uint8_t* out) {
  if (largest == 1) {
    for (size_t i = 0; i < count; i += 8) {
      Store(SpreadBits(packed[i / 8]), out + i);
    }
    return;
  }
  const unsigned width = std::bit_width(largest);
  const Kernels& kernels = ActiveKernels();
  PositionBatch wide;
  for (size_t first = 0; first < count; first += kBatchRows) {
    const size_t size = std::min(kBatchRows, count - first);
    kernels.unpack(packed + first / 8 * width, width, size, wide.data());
    Require(kernels.largest(wide.data(), size) <= largest, kLevelTooLarge);
    std::transform(wide.data(), wide.data() + size, out + first, [](uint32_t v) { return static_cast<uint8_t>(v); });
  }
}

/// Writes a word at a time, so up to eight bytes past its bits.
class BitWriter {
 public:
  /// This many bits fit one word together with the up to 7 of an unfinished byte.
  static constexpr size_t kMaxAtOnce = 56;

  explicit BitWriter(uint8_t* out) : out_(out) {}

  /// Takes the lowest `count` bits.
  void Append(uint64_t bits, size_t count) {
    unfinished_ |= (bits & ((uint64_t{1} << count) - 1)) << used_;
    Store(unfinished_, out_);
    used_ += count;
    out_ += used_ / 8;
    unfinished_ >>= used_ / 8 * 8;
    used_ %= 8;
  }

 private:
  uint8_t* out_;
  uint64_t unfinished_ = 0;  ///< The byte at `out_`.
  size_t used_ = 0;          ///< How many bits of that byte are filled.
};

}  // namespace

uint32_t DecodeHybrid(const Bytes& encoded, unsigned width, size_t count, uint32_t* out) {
  Require(width <= 32, "dictionary codes claim more than 32 bits");
  const Kernels& kernels = ActiveKernels();
  const auto repeat = [out](size_t at, size_t size, uint32_t value) {
    // Writing whole blocks, even past the run's end, is faster for the many short runs.
    std::array<uint32_t, 16> block;
    block.fill(value);
    for (size_t i = 0; i < size; i += block.size()) {
      std::memcpy(out + at + i, block.data(), sizeof(block));
    }
  };
  uint32_t largest = 0;
  size_t searched = 0;
  const auto search_up_to = [&](size_t end) {
    largest = std::max(largest, kernels.largest(out + searched, end - searched));
    searched = end;
  };
  ForEachRun(encoded, width, count, repeat, [&](size_t at, size_t size, const uint8_t* packed) {
    kernels.unpack(packed, width, size, out + at);
    if (at - searched >= kBatchRows) {  // A whole page's codes would have left the CPU's cache.
      search_up_to(at);
    }
  });
  search_up_to(count);
  return largest;
}

// Scattered NULLs make many short runs, of which no CPU can predict the kind. So here both kinds take the same steps.
Buffer DecodeHybridBits(const Bytes& encoded, size_t count, Allocator& allocator) {
  Buffer mask(allocator, MaskWords(count) * sizeof(uint64_t));
  BitWriter out(mask.data());
  ByteCursor in(encoded.view());
  while (count > 0) {
    const uint64_t header = in.Varint();
    const uint64_t if_packed = -(header & 1);
    const uint64_t stated = header >> 1;  // This counts bytes in a packed run, and values in a repeated one.
    size_t size = stated << (3 & if_packed);
    size_t length = (stated & if_packed) | (1 & ~if_packed);
    if (stated > count || size > count) [[unlikely]] {
      size = count;
      length = std::min(length, (count + 7) / 8);
    }
    const uint8_t* bytes = in.Take(length);
    const uint64_t repeated = *bytes & ~if_packed;
    Require(repeated <= 1, kLevelTooLarge);
    for (count -= size; size > 0; bytes += (BitWriter::kMaxAtOnce / 8) & if_packed) {
      const size_t some = std::min(size, BitWriter::kMaxAtOnce);
      out.Append((Load<uint64_t>(bytes) & if_packed) | -repeated, some);
      size -= some;
    }
  }
  out.Append(0, 0);  // Clears the rest of the last word.
  return mask;
}

Buffer DecodeSmallHybrid(const Bytes& encoded, uint8_t largest, size_t count, Allocator& allocator) {
  Buffer buffer(allocator, count);
  uint8_t* out = buffer.data();
  const auto repeat = [=](size_t at, size_t size, uint32_t value) {
    Require(value <= largest, kLevelTooLarge);
    std::memset(out + at, static_cast<int>(value), size);
  };
  ForEachRun(encoded, std::bit_width(largest), count, repeat,
             [=](size_t at, size_t size, const uint8_t* packed) { UnpackSmall(packed, largest, size, out + at); });
  return buffer;
}

bool IsOneRun(const Bytes& encoded, uint8_t value, size_t count) {
  ByteCursor in(encoded.view());
  const uint64_t header = in.Varint();
  return (header & 1) == 0 && header >> 1 >= count && in.Byte() == value;
}

Buffer DecodeBitPackedLevels(Bytes& encoded, uint8_t largest, size_t count, Allocator& allocator) {
  const unsigned width = std::bit_width(largest);
  const Bytes packed = encoded.Take((count * width + 7) / 8);
  Buffer buffer(allocator, count);
  for (size_t i = 0, bit = 0; i < count; ++i, bit += width) {
    // Unlike the other encodings, this one packs from the most significant bit down.
    const unsigned pair = __builtin_bswap16(Load<uint16_t>(packed.data() + bit / 8));
    const unsigned level = (pair >> (16 - bit % 8 - width)) & ((1U << width) - 1);
    Require(level <= largest, kLevelTooLarge);
    buffer.data()[i] = static_cast<uint8_t>(level);
  }
  return buffer;
}

}  // namespace winnow::parquet
