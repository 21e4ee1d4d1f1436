#pragma once

#include "duckdb/plan/demand.hpp"
#include "duckdb/plan/place.hpp"
#include "duckdb/plan/rule_runner.hpp"

namespace winnow::host {

/// Tells the scan at `plan`, if it is one of Winnow's, what the operators above it demand. A demand that counts its
/// rows becomes the scan's own limit or top-N. Any other becomes feedback, and its `FeedbackPoint`s are marked as used.
void DeliverDemand(const RuleRunner& runner, db::unique_ptr<db::LogicalOperator>& plan, const MaybeDemand& demand,
                   const Place& place);

/// Records for the scans within `op` that a top-N got no further than this operator.
void NoteTopNStop(const RuleRunner& runner, db::LogicalOperator& op, const char* reason);

}  // namespace winnow::host
