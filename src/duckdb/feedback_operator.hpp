#pragma once

#include <memory>

#include "duckdb/expressions.hpp"
#include "scan/shared_boundary.hpp"

namespace winnow::host {

/// The input of a top-N, or of the aggregate below one: the rows there count toward its boundary.
struct FeedbackPoint {
  const db::LogicalOperator* above = nullptr;
  std::shared_ptr<SharedBoundary> boundary;
  db::vector<ExpressionPtr> keys;
  db::vector<ExpressionPtr> groups;  ///< None if rows are counted.
  bool is_used = false;              ///< A scan skips by the boundary.
};

/// The rule `top_n_feedback`. Puts an operator above `plan` that passes all rows on, and offers them to the boundary.
void InsertFeedback(db::unique_ptr<db::LogicalOperator>& plan, FeedbackPoint& point);

}  // namespace winnow::host
