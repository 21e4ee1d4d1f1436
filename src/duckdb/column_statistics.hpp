#pragma once

#include <cstdint>
#include <optional>

#include "duckdb/scan_bind_data.hpp"

namespace winnow::host {

struct IntegerRange {
  int64_t least = 0;
  int64_t most = 0;
};

/// What the footer says of a column that is held as a signed integer, in a scan of one file.
std::optional<IntegerRange> IntegerRangeOf(const ScanBindData& data, const db::ColumnIndex& column);

/// A scan's statistics callback. It gives only a guess at the number of distinct values, by which DuckDB orders joins,
/// and which unlike bounds it never takes for the truth.
db::unique_ptr<db::BaseStatistics> EstimateColumn(db::ClientContext& context,
                                                  db::TableFunctionGetStatisticsInput& input);

}  // namespace winnow::host
