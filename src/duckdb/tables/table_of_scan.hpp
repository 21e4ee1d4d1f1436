#pragma once

#include <memory>

#include "duckdb/tables/parquet_table.hpp"
#include "duckdb/tables/snapshot_table.hpp"

namespace winnow::host {

/// Returns the table of a bound scan, whether that reads a table format or plain Parquet. `data` must outlive it.
inline std::unique_ptr<FileTable> TableOfScan(db::ClientContext& context, const ScanBindData& data,
                                              const db::vector<db::ColumnIndex>& columns) {
  return data.table ? MakeSnapshotTable(context, data, columns)
                    : std::make_unique<ParquetTable>(context, data, columns);
}

}  // namespace winnow::host
