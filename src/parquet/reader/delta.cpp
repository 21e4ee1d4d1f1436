#include "parquet/reader/delta.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "encoding/byte_cursor.hpp"
#include "filter/kernels/kernels.hpp"
#include "types/scalar.hpp"

namespace winnow::parquet {
namespace {

constexpr const char* kCorrupt = "a delta-encoded page is corrupt";

/// Adds up one miniblock's deltas onto `out[-1]`. The sums wrap, as they did for the writer.
template <class T>
void AddDeltas(const uint8_t* packed, unsigned width, size_t count, T min_delta, T* out) {
  T value = out[-1];
  if (width > 32) {
    const uint64_t low_bits = ~uint64_t{0} >> (64 - width);
    for (size_t i = 0, bit = 0; i < count; ++i, bit += width) {
      out[i] = value += min_delta + static_cast<T>((Load<UInt128>(packed + bit / 8) >> (bit % 8)) & low_bits);
    }
    return;
  }
  PositionBatch deltas;
  for (size_t first = 0; first < count; first += kBatchRows) {
    const size_t size = std::min(kBatchRows, count - first);
    ActiveKernels().unpack(packed + first / 8 * width, width, size, deltas.data());
    for (size_t i = 0; i < size; ++i) {
      out[first + i] = value += min_delta + deltas[i];
    }
  }
}

/// Takes `count` delta-packed integers from the front of `encoded`.
template <class T>
Buffer TakeDeltas(Bytes& encoded, size_t count, Allocator& allocator) {
  ByteCursor in(encoded.view());
  const uint64_t block_size = in.Varint();
  const uint64_t miniblocks = in.Varint();
  Require(miniblocks > 0 && block_size >= miniblocks && block_size <= std::numeric_limits<int32_t>::max(), kCorrupt);
  const size_t miniblock_size = block_size / miniblocks;
  Require(miniblock_size % 8 == 0 && in.Varint() == count, kCorrupt);

  Buffer buffer(allocator, count * sizeof(T));
  T* out = buffer.As<T>();
  out[0] = static_cast<T>(in.ZigZag());
  for (size_t at = 1; at < count;) {
    const auto min_delta = static_cast<T>(in.ZigZag());
    const uint8_t* widths = in.Take(miniblocks);
    for (size_t i = 0; i < miniblocks && at < count; ++i) {
      const unsigned width = widths[i];
      const size_t size = std::min(miniblock_size, count - at);
      Require(width <= 64 && (size * width + 7) / 8 <= in.left(), kCorrupt);
      AddDeltas(in.Take(std::min(miniblock_size / 8 * width, in.left())), width, size, min_delta, out + at);
      at += size;
    }
  }
  encoded.Take(encoded.size() - in.left());
  return buffer;
}

}  // namespace

PlainValues DecodeDeltaIntegers(Bytes encoded, size_t width, size_t count, Allocator& allocator) {
  const auto take = width == 4 ? TakeDeltas<uint32_t> : TakeDeltas<uint64_t>;
  return {.data = Bytes(take(encoded, count, allocator)), .count = count, .width = width};
}

PlainValues DecodeDeltaLengthArrays(Bytes encoded, size_t count, Allocator& allocator) {
  // The lengths become the starts in place. The buffer's padding holds the end of the last value.
  Buffer buffer = TakeDeltas<uint32_t>(encoded, count, allocator);
  auto* starts = buffer.As<uint32_t>();
  uint64_t total = 0;
  for (size_t i = 0; i < count; ++i) {
    total += std::exchange(starts[i], static_cast<uint32_t>(total));
  }
  starts[count] = static_cast<uint32_t>(total);
  return {.data = encoded.Slice(0, total), .count = count, .room_for_starts = std::move(buffer)};
}

PlainValues DecodeDeltaArrays(Bytes encoded, size_t count, Allocator& allocator) {
  const Buffer shared_buffer = TakeDeltas<uint32_t>(encoded, count, allocator);
  const uint32_t* shared = shared_buffer.As<uint32_t>();
  const PlainValues suffixes = DecodeDeltaLengthArrays(std::move(encoded), count, allocator);

  Buffer starts_buffer(allocator, (count + 1) * sizeof(uint32_t));
  auto* starts = starts_buffer.As<uint32_t>();
  starts[0] = 0;
  for (size_t i = 0, size = 0; i < count; ++i) {
    Require(shared[i] <= size, kCorrupt);
    size = shared[i] + suffixes.At(i).size();
    Require(starts[i] + size <= std::numeric_limits<int32_t>::max(), "a page's strings come to more than 2 GiB");
    starts[i + 1] = static_cast<uint32_t>(starts[i] + size);
  }

  Buffer data(allocator, starts[count]);
  for (size_t i = 0; i < count; ++i) {
    uint8_t* value = data.data() + starts[i];
    if (shared[i] > 0) {
      std::memcpy(value, data.data() + starts[i - 1], shared[i]);
    }
    std::ranges::copy(suffixes.At(i), value + shared[i]);
  }
  return {.data = Bytes(std::move(data)), .count = count, .room_for_starts = std::move(starts_buffer)};
}

}  // namespace winnow::parquet
