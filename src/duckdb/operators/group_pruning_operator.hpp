#pragma once

#include "duckdb/operators/feedback_operator.hpp"

namespace winnow::host {

/// Puts an operator above a grouping that drops the groups beyond the boundary. Those may lack rows, and an expression
/// might fail on what is left.
void InsertGroupPruning(db::unique_ptr<db::LogicalOperator>& plan, FeedbackPoint& point);

}  // namespace winnow::host
