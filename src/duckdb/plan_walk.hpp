#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// Adds the one walk that carries demands down a plan to Winnow's scans. It runs after DuckDB's own passes.
void RegisterPlanWalk(db::DBConfig& config);

}  // namespace winnow::host
