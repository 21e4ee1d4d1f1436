#pragma once

// Decoders for Parquet's three delta encodings. Each throws a `FormatError` for a corrupt page.

#include <cstddef>

#include "parquet/reader/plain_values.hpp"
#include "types/buffer.hpp"

namespace winnow::parquet {

/// Decodes DELTA_BINARY_PACKED integers that are `width` bytes wide, which is 4 or 8.
PlainValues DecodeDeltaIntegers(Bytes encoded, size_t width, size_t count, Allocator& allocator);

/// Decodes DELTA_LENGTH_BYTE_ARRAY, which has all the lengths and then all the bytes.
PlainValues DecodeDeltaLengthArrays(Bytes encoded, size_t count, Allocator& allocator);

/// Decodes DELTA_BYTE_ARRAY, which has the length of the prefix that each value shares with the one before, and then
/// the suffixes.
PlainValues DecodeDeltaArrays(Bytes encoded, size_t count, Allocator& allocator);

}  // namespace winnow::parquet
