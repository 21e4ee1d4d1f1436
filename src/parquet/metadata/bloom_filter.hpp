#pragma once

#include "parquet/read_context.hpp"
#include "parquet/reader/column_chunk.hpp"
#include "prune/value_set.hpp"

namespace winnow::parquet {

/// Returns false only if the chunk's Bloom filter proves that it holds none of `values`. Nothing is proven for a set
/// too large to probe, a type whose stored bytes can't be derived from a `Scalar`, or a missing or malformed filter.
bool BloomFilterMayMatch(const ColumnChunk& chunk, const ValueSet& values, const ReadContext& context);

}  // namespace winnow::parquet
