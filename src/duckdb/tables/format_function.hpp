#pragma once

#include <memory>

#include "duckdb/tables/table_source.hpp"

namespace winnow::host {

/// Returns a format's table function, which takes `(path, version, timestamp, branch)`. It also scans a catalog's
/// tables.
db::TableFunction MakeFormatFunction(const TableFormat& format);

/// Makes that function a scan of `source`, and returns its bind data.
db::unique_ptr<db::FunctionData> BindSnapshotScan(db::ClientContext& context, std::shared_ptr<const TableSource> source,
                                                  db::BaseTableFunction& function);

}  // namespace winnow::host
