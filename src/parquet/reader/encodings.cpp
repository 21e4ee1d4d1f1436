#include "parquet/reader/encodings.hpp"

#include <string>
#include <utility>

#include "parquet/reader/delta.hpp"
#include "parquet/reader/hybrid.hpp"

namespace winnow::parquet {
namespace {

constexpr const char* kTooShort = "a page is too short for its values";

PlainValues PlainBooleans(const Bytes& encoded, size_t count, Allocator& allocator) {
  Require((count + 7) / 8 <= encoded.size(), kTooShort);
  Buffer bytes(allocator, count);
  const uint8_t* bits = encoded.data();
  uint8_t* out = bytes.data();
  for (size_t i = 0; i < count; ++i) {
    out[i] = (bits[i / 8] >> (i % 8)) & 1;
  }
  return {.data = Bytes(std::move(bytes)), .count = count, .width = 1};
}

PlainValues PlainByteArrays(const Bytes& encoded, size_t count, Allocator& allocator) {
  constexpr uint32_t kLengthBytes = 4;
  Require(count <= encoded.size() / kLengthBytes, kTooShort);
  return {.data = encoded,
          .count = count,
          .room_for_starts = Buffer(allocator, (count + 1) * sizeof(uint32_t)),
          .gap = kLengthBytes,
          .lacks_starts = true};
}

PlainValues Plain(const Leaf& leaf, const Bytes& encoded, size_t count, Allocator& allocator) {
  if (leaf.physical == PhysicalType::kBoolean) {
    return PlainBooleans(encoded, count, allocator);
  }
  if (leaf.physical == PhysicalType::kByteArray) {
    return PlainByteArrays(encoded, count, allocator);
  }
  Require(count * leaf.width() <= encoded.size(), kTooShort);
  return {.data = encoded, .count = count, .width = leaf.width()};
}

/// A width known to the compiler lets it use vector shuffles.
template <class Width>
void Interleave(const uint8_t* __restrict streams, size_t count, Width width, uint8_t* __restrict out) {
  for (size_t i = 0; i < count; ++i) {
    for (size_t byte = 0; byte < width; ++byte) {
      out[i * width + byte] = streams[byte * count + i];
    }
  }
}

PlainValues ByteStreamSplit(const Bytes& encoded, size_t width, size_t count, Allocator& allocator) {
  Require(count * width == encoded.size(), "a byte-stream-split page has the wrong size");
  Buffer values(allocator, encoded.size());
  if (width == 4) {
    Interleave(encoded.data(), count, std::integral_constant<size_t, 4>(), values.data());
  } else if (width == 8) {
    Interleave(encoded.data(), count, std::integral_constant<size_t, 8>(), values.data());
  } else {
    Interleave(encoded.data(), count, width, values.data());
  }
  return {.data = Bytes(std::move(values)), .count = count, .width = width};
}

/// Turns byte arrays that lie back to back into values of `width` bytes. A width of 0 leaves them as they are.
PlainValues ApplyFixedWidth(PlainValues arrays, size_t width) {
  for (size_t i = 0; width != 0 && i < arrays.count; ++i) {
    Require(arrays.At(i).size() == width, "a fixed-length value has the wrong length");
  }
  arrays.width = width;
  return arrays;
}

}  // namespace

Bytes TakeSized(Bytes& bytes) { return bytes.Take(Load<uint32_t>(bytes.Take(4).data())); }

PlainValues DecodeValues(const Leaf& leaf, Encoding encoding, const Bytes& encoded, size_t count,
                         Allocator& allocator) {
  if (count == 0) {
    return {};
  }
  const PhysicalType physical = leaf.physical;
  const bool is_integer = physical == PhysicalType::kInt32 || physical == PhysicalType::kInt64;
  const bool is_bytes = IsByteArray(physical);
  if (encoding == Encoding::kPlain) {
    return Plain(leaf, encoded, count, allocator);
  }
  if (encoding == Encoding::kRle && physical == PhysicalType::kBoolean) {
    Bytes rest = encoded;
    return {.data = Bytes(DecodeSmallHybrid(TakeSized(rest), 1, count, allocator)), .count = count, .width = 1};
  }
  if (encoding == Encoding::kDeltaBinaryPacked && is_integer) {
    return DecodeDeltaIntegers(encoded, leaf.width(), count, allocator);
  }
  if (encoding == Encoding::kDeltaLengthByteArray && is_bytes) {
    return ApplyFixedWidth(DecodeDeltaLengthArrays(encoded, count, allocator), leaf.width());
  }
  if (encoding == Encoding::kDeltaByteArray && is_bytes) {
    return ApplyFixedWidth(DecodeDeltaArrays(encoded, count, allocator), leaf.width());
  }
  if (encoding == Encoding::kByteStreamSplit && leaf.width() != 0 && physical != PhysicalType::kBoolean) {
    return ByteStreamSplit(encoded, leaf.width(), count, allocator);
  }
  throw FormatError("column \"" + leaf.element.name + "\" has encoding " + std::to_string(static_cast<int>(encoding)) +
                    ", which is unknown or not for its type");
}

}  // namespace winnow::parquet
