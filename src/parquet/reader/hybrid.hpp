#pragma once

#include <cstddef>
#include <cstdint>

#include "types/buffer.hpp"

namespace winnow::parquet {

// Parquet's hybrid of repeated and bit-packed runs, which holds dictionary codes, levels and booleans.

/// Writes `count` values, and may write 15 past them.
/// Returns the largest value.
uint32_t DecodeHybrid(const Bytes& encoded, unsigned width, size_t count, uint32_t* out);

/// Returns `count` values that are 0 or 1, as the words of a mask with no bit set past them.
Buffer DecodeHybridBits(const Bytes& encoded, size_t count, Allocator& allocator);

/// Returns `count` values from 0 to `largest`, a byte each.
Buffer DecodeSmallHybrid(const Bytes& encoded, uint8_t largest, size_t count, Allocator& allocator);

/// Whether the first `count` values are one run of `value`, as the levels of a page with no NULL are.
bool IsOneRun(const Bytes& encoded, uint8_t value, size_t count);

/// Does as `DecodeSmallHybrid` for the deprecated BIT_PACKED encoding. Takes its bytes from the front of `encoded`.
Buffer DecodeBitPackedLevels(Bytes& encoded, uint8_t largest, size_t count, Allocator& allocator);

}  // namespace winnow::parquet
