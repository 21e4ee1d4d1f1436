#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// Has DuckDB show Winnow each plan three times: once it is bound, before DuckDB's own passes, and after them.
void RegisterPlanHooks(db::DatabaseInstance& database);

}  // namespace winnow::host
