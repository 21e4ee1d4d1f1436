#pragma once

#include <memory>

#include "scan/read/cursor.hpp"

namespace winnow {

/// The rule `metadata_aggregates`. Null unless the scan has a `Aggregation`, and the footer alone tells all that it
/// asks of the row group.
std::unique_ptr<Cursor> TrySyntheticRows(const RowGroupTask& task);
/// Whether `TrySyntheticRows` would succeed.
bool HasSyntheticRows(const RowGroupTask& task);

/// Tells the sink how many rows each row of its batch stands for.
void WriteWeights(std::span<const uint32_t> weights, RowSink& sink);

}  // namespace winnow
