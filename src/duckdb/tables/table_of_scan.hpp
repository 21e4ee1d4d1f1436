#pragma once

#include <memory>

#include "duckdb/tables/parquet_table.hpp"
#include "duckdb/tables/snapshot_table.hpp"

namespace winnow::host {

inline std::unique_ptr<FileTable> TableOfScan(db::ClientContext& context, const ScanBindData& data,
                                              const db::vector<db::ColumnIndex>& columns) {
  return data.table ? MakeSnapshotTable(context, data, columns)
                    : std::make_unique<ParquetTable>(context, data, columns);
}

}  // namespace winnow::host
