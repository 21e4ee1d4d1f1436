#pragma once

#include <cstddef>
#include <vector>

#include "scan/skip/scan_file.hpp"

namespace winnow {

/// Returns the searched columns, which decide which of a row group's rows are wanted: those of the filters that are not
/// yet satisfied, and the sort and group keys.
std::vector<size_t> SearchedColumns(const RowGroupTask& task);

// These decide what to prefetch from a remote store, and when. They do nothing for a local table.

/// Is called as a row group is opened. Fetches its searched columns, and the others too if they are likely to be
/// needed.
void FetchForSearch(const RowGroupTask& task);
/// Calls `FetchForSearch` for a row group whose turn has not come, if the budget has room to spare.
void FetchEarly(const RowGroupTask& task);
/// Fetches the output columns, once the row group is known to have a row to deliver.
void FetchOutput(const RowGroupTask& task);

}  // namespace winnow
