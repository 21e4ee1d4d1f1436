#pragma once

#include <memory>

#include "duckdb/tables/file_table.hpp"
#include "scan/host.hpp"

namespace winnow::host {

/// Evaluates an expression on a scan's rows with DuckDB's own executor.
std::unique_ptr<HostExpression> MakeRowExecutor(db::ClientContext& context, ScanExpression expression,
                                                FileTable& table);

}  // namespace winnow::host
