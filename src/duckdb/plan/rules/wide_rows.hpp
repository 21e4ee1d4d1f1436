#pragma once

#include "duckdb/plan/rule_runner.hpp"

namespace winnow::host {

/// A part of the rule `group_limit`. It must run before DuckDB's passes.
void SpareWideRowsTheAggregate(const RuleRun& run, db::LogicalOperator& plan);

}  // namespace winnow::host
