#pragma once

#include <cstdint>
#include <optional>

#include "duckdb/bind/scan_bind_data.hpp"

namespace winnow::host {

struct IntegerRange {
  int64_t least = 0;
  int64_t most = 0;
  bool is_doubtful = false;
};

/// What the footer says of a column, in a scan of one file.
ColumnBounds BoundsInOnlyFile(const ScanBindData& data, const db::ColumnIndex& column);

/// Whether a plan may take those bounds for the truth. It must then tie the scan to its file.
bool MayPlanByBounds(const ScanBindData& data);

/// Makes the scan read the version that was bound, even if another takes its name. False if one has already.
bool TieToOnlyFile(db::ClientContext& context, ScanBindData& data);

/// The bounds of a column that is held as a signed integer.
std::optional<IntegerRange> IntegerRangeOf(const ScanBindData& data, const db::ColumnIndex& column);

/// A scan's statistics callback. It gives only a guess at the number of distinct values, by which DuckDB orders joins,
/// and which unlike bounds it never takes for the truth.
db::unique_ptr<db::BaseStatistics> EstimateColumn(db::ClientContext& context,
                                                  db::TableFunctionGetStatisticsInput& input);

}  // namespace winnow::host
