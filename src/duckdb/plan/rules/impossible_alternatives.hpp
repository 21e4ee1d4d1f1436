#pragma once

#include "duckdb/duckdb_api.hpp"

// The rule `impossible_alternatives`. An OR on columns of several tables can be tested only after their join. Without
// the alternatives that a file's bounds rule out it may be on one table, which DuckDB then filters before joining it.

#include "duckdb/plan/rule_runner.hpp"

namespace winnow::host {

/// Replaces the impossible tests by FALSE. It must run before DuckDB's passes.
void DropImpossibleAlternatives(const RuleRun& run, db::LogicalOperator& plan);

/// Makes each scan read the version of its file that was judged. It must run after DuckDB's passes, as they may bind a
/// scan again.
void TieScansToJudgedFiles(const RuleRun& run, db::LogicalOperator& plan);

}  // namespace winnow::host
