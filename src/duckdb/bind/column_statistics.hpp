#pragma once

// The statistics that a scan of a single Parquet file can offer at plan time, from the footer that its bind has read.

#include <cstdint>
#include <optional>

#include "duckdb/bind/scan_bind_data.hpp"

namespace winnow::host {

struct IntegerRange {
  int64_t least = 0;
  int64_t most = 0;
  bool is_doubtful = false;
};

/// Returns what the footer says of a column. The bounds are unknown unless the scan has exactly one file.
ColumnBounds BoundsInOnlyFile(const ScanBindData& data, const db::ColumnIndex& column);

/// Whether a plan may take those bounds for the truth. It must then tie the scan to its file.
bool MayPlanByBounds(const ScanBindData& data);

/// Makes the scan read the version that was bound, even if another file takes its name. Returns false if that has
/// already happened.
bool TieToOnlyFile(db::ClientContext& context, ScanBindData& data);

/// Returns the bounds of a column that is held as a signed integer, if it has both.
std::optional<IntegerRange> IntegerRangeOf(const ScanBindData& data, const db::ColumnIndex& column);

/// A scan's statistics callback. It gives only a guess at the number of distinct values, by which DuckDB orders joins.
/// It gives no bounds, as DuckDB would take those for the truth.
db::unique_ptr<db::BaseStatistics> EstimateColumn(db::ClientContext& context,
                                                  db::TableFunctionGetStatisticsInput& input);

}  // namespace winnow::host
