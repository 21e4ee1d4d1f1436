#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// Gives a join the bounds of its build side's key, if that is a column of one file. DuckDB then looks dense keys up in
/// an array. This runs after DuckDB's passes, so that they rewrite nothing on the strength of the bounds.
void AddBuildKeyBounds(db::ClientContext& context, db::LogicalOperator& op);

}  // namespace winnow::host
