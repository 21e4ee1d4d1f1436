#pragma once

#include "duckdb/plan/rule_runner.hpp"

namespace winnow::host {

/// Runs the plan rules and carries demands down to Winnow's scans, after DuckDB's own passes. The scans give the right
/// rows without it, and only read more.
void WalkPlan(const RuleRunner& runner, db::unique_ptr<db::LogicalOperator>& plan);

}  // namespace winnow::host
