#pragma once

#include <memory>

#include "duckdb/plan/best_rows.hpp"

namespace winnow::host {

/// Returns boundaries that the threads of a group limit can share with the scans below it. `input` is the operator
/// whose rows are limited.
std::shared_ptr<GroupBoundaries> NewSharedBoundaries(db::ClientContext& context, const BestRows& rows,
                                                     db::LogicalOperator& input, bool only_feeds_scan);

/// Puts an operator above `plan` that keeps the best rows of each group, and perhaps some more, in any order. Without
/// `shared` boundaries each thread has its own, and they are merged at the end.
void InsertGroupLimit(db::unique_ptr<db::LogicalOperator>& plan, BestRows rows,
                      std::shared_ptr<GroupBoundaries> shared);

/// Puts an operator above `plan` that passes all rows on, and offers them to the boundaries. An aggregate keeps the
/// best rows by itself, and needs no more.
void InsertGroupFeedback(db::unique_ptr<db::LogicalOperator>& plan, BestRows rows,
                         std::shared_ptr<GroupBoundaries> shared);

/// Whether `op` was added by `InsertGroupLimit` or `InsertGroupFeedback`.
bool IsGroupOperator(const db::LogicalOperator& op);

}  // namespace winnow::host
