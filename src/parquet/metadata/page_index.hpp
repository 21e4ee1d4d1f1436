#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "parquet/reader/column_chunk.hpp"

namespace winnow::parquet {

// Parses the two parts of Parquet's page index. A chunk can be read without them, so a part that is corrupt or doesn't
// fit the chunk gives an empty result, not an error.

std::optional<PageDirectory> ParseOffsetIndex(std::string_view bytes, const ColumnChunk& chunk);

/// Returns the bounds of each page. `first_rows` has each page's first row, and then the chunk's row count.
std::vector<ColumnBounds> ParseColumnIndex(std::string_view bytes, const ColumnChunk& chunk,
                                           std::span<const uint32_t> first_rows);

}  // namespace winnow::parquet
