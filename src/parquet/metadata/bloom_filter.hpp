#pragma once

#include "parquet/read_context.hpp"
#include "parquet/reader/column_chunk.hpp"
#include "prune/value_set.hpp"

namespace winnow::parquet {

/// False only if the chunk's Bloom filter proves that it holds none of `values`. A set too large to probe, a type
/// whose stored bytes can't be told from a `Scalar`, and a missing or malformed filter all prove nothing.
bool BloomFilterMayMatch(const ColumnChunk& chunk, const ValueSet& values, const ReadContext& context);

}  // namespace winnow::parquet
