#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "parquet/reader/column_chunk.hpp"

namespace winnow::parquet {

// A chunk can be read without its index, so an index that is corrupt or doesn't fit it gives nothing, not an error.

std::optional<PageDirectory> ParseOffsetIndex(std::string_view bytes, const ColumnChunk& chunk);

/// The bounds of each of the pages that start at `first_rows`.
std::vector<ColumnBounds> ParseColumnIndex(std::string_view bytes, const ColumnChunk& chunk,
                                           std::span<const uint32_t> first_rows);

}  // namespace winnow::parquet
