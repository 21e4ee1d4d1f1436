#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// Adds `winnow_rules()`, `winnow_last_scans()`, `winnow_scan_history()` and `winnow_take_traces()`.
void RegisterSqlFunctions(db::ExtensionLoader& loader);

}  // namespace winnow::host
