#pragma once

#include "duckdb/plan/demand.hpp"
#include "duckdb/plan/rule_runner.hpp"

namespace winnow::host {

/// The rule `sorted_runs`. If `plan` is a sort or a top-N with only projections between it and a Winnow scan, and the
/// footers show that the scan can deliver that order for less, this leaves the sort to the scan. `demand` is what is
/// used of `plan`'s rows. Returns whether it did.
bool LeaveSortToScan(const RuleRun& run, db::unique_ptr<db::LogicalOperator>& plan, const MaybeDemand& demand);

}  // namespace winnow::host
