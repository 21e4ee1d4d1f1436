#pragma once

// Turns the encoded values of a page into `PlainValues`.

#include <cstddef>

#include "parquet/metadata/format.hpp"
#include "parquet/metadata/schema.hpp"
#include "parquet/reader/plain_values.hpp"

namespace winnow::parquet {

/// Decodes `count` values of a leaf from any encoding but the dictionary's. Plain values are not copied.
PlainValues DecodeValues(const Leaf& leaf, Encoding encoding, const Bytes& encoded, size_t count, Allocator& allocator);

/// Reads a four-byte length from the front of `bytes`, and splits off that many bytes after it.
Bytes TakeSized(Bytes& bytes);

}  // namespace winnow::parquet
