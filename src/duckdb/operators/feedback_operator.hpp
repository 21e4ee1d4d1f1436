#pragma once

#include <memory>

#include "duckdb/expressions/expressions.hpp"
#include "scan/groups/group_boundaries.hpp"
#include "scan/top_n/shared_boundary.hpp"

namespace winnow::host {

/// The input of a top-N, or of the aggregate below one: the rows there count toward its boundary.
struct FeedbackPoint {
  const db::LogicalOperator* above = nullptr;
  std::shared_ptr<SharedBoundary> boundary;
  /// In the place of `boundary` under a group limit, which has its own operator.
  std::shared_ptr<GroupBoundaries> group_boundaries;
  db::vector<ExpressionPtr> keys;
  db::vector<ExpressionPtr> groups;          ///< None if rows are counted.
  db::vector<ExpressionPtr> keys_of_groups;  ///< The keys once more, on the columns of `above`.
  bool keeps_null_groups = false;            ///< They come first, though the boundary has them last.
  /// The scan isn't best first, so where the keys rise along the table, every chunk moves the boundary to no avail.
  bool is_sampled = false;
  bool is_used = false;  ///< A scan skips by the boundary.
};

/// The rule `top_n_feedback`. Puts an operator above `plan` that passes all rows on, and offers them to the boundary.
void InsertFeedback(db::unique_ptr<db::LogicalOperator>& plan, FeedbackPoint& point);

}  // namespace winnow::host
