#pragma once

#include "duckdb/duckdb_api.hpp"

// The rule `impossible_alternatives`. An OR on columns of several tables can be tested only after their join. Without
// the alternatives that a file's bounds rule out it may be on one table, which DuckDB then filters before joining it.

namespace winnow::host {

/// Comes before DuckDB's passes.
void DropImpossibleAlternatives(db::ClientContext& context, db::LogicalOperator& plan);

/// Comes after them, as they may bind a scan again. Holds each scan to the version of its file that was judged.
void TieScansToJudgedFiles(db::ClientContext& context, db::LogicalOperator& plan);

}  // namespace winnow::host
