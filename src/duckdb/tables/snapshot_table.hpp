#pragma once

#include <memory>

#include "duckdb/tables/file_table.hpp"

namespace winnow::host {

/// Presents the snapshot that `data` has bound, in any table format, for one run of its scan.
std::unique_ptr<FileTable> MakeSnapshotTable(db::ClientContext& context, const ScanBindData& data,
                                             const db::vector<db::ColumnIndex>& columns);

}  // namespace winnow::host
