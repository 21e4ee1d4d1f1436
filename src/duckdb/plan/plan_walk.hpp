#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// The one walk, after DuckDB's own passes, that carries demands down to Winnow's scans. They are right without it.
void WalkPlan(db::ClientContext& context, db::unique_ptr<db::LogicalOperator>& plan);

}  // namespace winnow::host
