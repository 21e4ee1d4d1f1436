#pragma once

#include "duckdb/duckdb_api.hpp"
#include "duckdb/plan/rule_runner.hpp"

namespace winnow::host {

/// The rule `filter_below_groups`. If `filter` tests the best rows of each group, as on a view of the newest row per
/// key, this has the scans below apply what it implies. That is any condition on the groups' keys, and any bound that
/// cuts off only the worse end of the first sort key. Other conditions would let a worse row replace a better one.
void CopyFilterBelowGroups(const RuleRun& run, const db::LogicalOperator& filter);

}  // namespace winnow::host
