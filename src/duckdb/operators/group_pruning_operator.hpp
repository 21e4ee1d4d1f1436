#pragma once

#include "duckdb/operators/feedback_operator.hpp"

namespace winnow::host {

/// Puts an operator above a grouping that drops the groups beyond the boundary. The scan may have skipped some of their
/// rows, and an expression above might fail on their incomplete aggregates.
void InsertGroupPruning(db::unique_ptr<db::LogicalOperator>& plan, FeedbackPoint& point);

}  // namespace winnow::host
