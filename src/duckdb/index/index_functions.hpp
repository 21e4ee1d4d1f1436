#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// Adds `winnow_index`, `winnow_index_status` and `winnow_drop_index`.
void RegisterIndexFunctions(db::ExtensionLoader& loader);

}  // namespace winnow::host
