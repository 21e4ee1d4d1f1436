#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "scan/read/cursor.hpp"

namespace winnow {

/// Applies the rule `metadata_aggregates`: returns a cursor over a few synthetic rows that aggregate as the row group's
/// own rows would. Returns null unless the scan has an `Aggregation` that the row group's statistics can answer,
/// or the task has `totalled` rows.
std::unique_ptr<Cursor> TrySyntheticRows(const RowGroupTask& task);
/// Whether `TrySyntheticRows` would succeed.
bool HasSyntheticRows(const RowGroupTask& task);

inline bool IsColumnIn(const std::vector<size_t>& columns, size_t column) {
  return std::ranges::count(columns, column) > 0;
}

/// Returns a value for a column of which only the count matters. It is valid as JSON too.
inline Scalar AnyValueOf(const ColumnType& type) {
  return StorageOf(type) == Storage::kString ? Scalar("0") : Scalar(Int128{0});
}

/// Tells the sink how many rows each row of its batch stands for.
void WriteWeights(std::span<const uint32_t> weights, RowSink& sink);

/// Returns the columns that are made up for an aggregation. They are the outputs, or of a struct the fields that it
/// uses.
std::vector<size_t> SynthesizedColumns(const ScanRequest& request, const Aggregation& aggregation);

}  // namespace winnow
