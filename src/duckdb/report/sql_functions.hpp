#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// Adds `winnow_rules()` and `winnow_last_scans()`.
void RegisterSqlFunctions(db::ExtensionLoader& loader);

}  // namespace winnow::host
