#pragma once

#include "duckdb/duckdb_api.hpp"
#include "duckdb/plan/rule_runner.hpp"
#include "duckdb/settings.hpp"

namespace winnow::host {

/// The rule `join_filter`. If `op` is a join, this has the keys of the side whose rows must match collected, and sends
/// them to the Winnow scans on the other side. The operators below `op` have their final form.
void SendJoinFilters(const RuleRun& run, db::LogicalOperator& op);

}  // namespace winnow::host
