#pragma once

#include <cstddef>
#include <vector>

#include "scan/skip/scan_file.hpp"

namespace winnow {

/// The columns that decide which of a row group's rows are wanted: those of its open filters, and the keys.
std::vector<size_t> SearchedColumns(const RowGroupTask& task);

// What to ask a remote store for, and when. None of these does anything for a table that is near.

/// As a row group is opened: its searched columns, and the others too if they are likely to be needed.
void FetchForSearch(const RowGroupTask& task);
/// The same, for one whose turn has not come, if there is room.
void FetchEarly(const RowGroupTask& task);
/// Once it is known to have a row to deliver.
void FetchOutput(const RowGroupTask& task);

}  // namespace winnow
