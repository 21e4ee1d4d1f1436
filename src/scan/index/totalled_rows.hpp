#pragma once

#include <memory>

#include "index/totals.hpp"
#include "scan/read/cursor.hpp"

namespace winnow {

/// Returns synthetic rows that aggregate as the row group's passing rows would. Returns null unless each filter and
/// each key of the aggregation has one value in each group of the totals.
std::shared_ptr<const TotalledRows> MakeTotalledRows(const RowGroupTask& task, const Aggregation& aggregation,
                                                     const index::Totals& totals);

/// Delivers the task's `totalled` rows.
std::unique_ptr<Cursor> MakeTotalledRowCursor(RowGroupTask task);

}  // namespace winnow
