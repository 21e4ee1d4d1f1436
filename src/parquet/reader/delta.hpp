#pragma once

#include <cstddef>

#include "parquet/reader/plain_values.hpp"
#include "types/buffer.hpp"

namespace winnow::parquet {

/// DELTA_BINARY_PACKED, of integers that are `width` bytes wide: 4 or 8.
PlainValues DecodeDeltaIntegers(Bytes encoded, size_t width, size_t count, Allocator& allocator);

/// DELTA_LENGTH_BYTE_ARRAY: all the lengths, then all the bytes.
PlainValues DecodeDeltaLengthArrays(Bytes encoded, size_t count, Allocator& allocator);

/// DELTA_BYTE_ARRAY: how much of the value before each one shares, then the rest of each.
PlainValues DecodeDeltaArrays(Bytes encoded, size_t count, Allocator& allocator);

}  // namespace winnow::parquet
