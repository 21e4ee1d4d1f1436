#pragma once

#include "duckdb/duckdb_api.hpp"
#include "duckdb/plan/rule_runner.hpp"

namespace winnow::host {

/// The rule `min_max_columns`. If `op` is an ungrouped aggregate that needs every row, this finds the columns of Winnow
/// scans that serve only its `min`s and `max`es, and feeds the extremes so far back to the scans. The operators below
/// `op` must have their final form.
void FeedBackExtremes(const RuleRun& run, db::LogicalOperator& op);

}  // namespace winnow::host
