#pragma once

#include "duckdb/duckdb_api.hpp"
#include "duckdb/plan/rule_runner.hpp"

namespace winnow::host {

/// The rule `filter_below_groups`. If `filter` is on the best rows of each group, as on a view of the newest row per
/// key, this has the scans below apply what it implies: a condition on the groups' keys, and a bound that keeps the
/// best end of the first key of their order. Any other condition would let a worse row take the place of a better.
void CopyFilterBelowGroups(const RuleRun& run, const db::LogicalOperator& filter);

}  // namespace winnow::host
