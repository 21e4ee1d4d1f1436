#pragma once

#include "duckdb/plan/rule_runner.hpp"

namespace winnow::host {

/// The one walk, after DuckDB's own passes, that carries demands down to Winnow's scans. They are right without it.
void WalkPlan(const RuleRunner& runner, db::unique_ptr<db::LogicalOperator>& plan);

}  // namespace winnow::host
