#pragma once

#include <cstddef>
#include <utility>

#include "duckdb/expressions/expressions.hpp"

// What several plan rules ask about DuckDB's operators.

namespace winnow::host {

/// Calls `visit` with each operator of a plan, from the top down.
template <class Visit>
void ForEachOperator(db::LogicalOperator& op, const Visit& visit) {
  visit(op);
  for (const auto& child : op.children) {
    ForEachOperator(*child, visit);
  }
}

/// Calls `visit` with each of a plan's scans, whoever reads it.
template <class Visit>
void ForEachScan(db::LogicalOperator& plan, const Visit& visit) {
  ForEachOperator(plan, [&](db::LogicalOperator& op) {
    if (op.type == db::LogicalOperatorType::LOGICAL_GET) {
      visit(op.Cast<db::LogicalGet>());
    }
  });
}

/// For a scan that has taken on work of the plan's. A copy would bind afresh and lose that, and now fails instead.
inline void ForbidCopies(db::LogicalGet& scan) { scan.bind_info = db::make_shared_ptr<db::TableFunctionInfo>(); }

/// Whether each row is in exactly one group: there is no ROLLUP, CUBE or GROUPING SETS.
bool IsPlainGrouping(const db::LogicalAggregate& op);

/// The first of its columns, which hold the keys of its groups.
db::vector<db::ColumnBinding> GroupColumns(db::LogicalAggregate& op);

/// Whether an operator's results show how many rows came before, so that none may be skipped or moved.
bool NumbersRows(const db::LogicalOperator& op);

/// The first operator below a FILTER that does more than compute, drop or sort rows. Fills `conditions` with those of
/// the FILTER's own that can be put in terms of it.
db::LogicalOperator& FollowFilter(const db::LogicalOperator& filter, db::vector<ExpressionPtr>& conditions);

/// The scan whose column a binding of `op` is, and that column's binding there. Null if it is computed, or hidden in a
/// secure view.
std::pair<db::LogicalGet*, db::ColumnBinding> ScanBehind(db::LogicalOperator& op, db::ColumnBinding binding);

/// An expression on a set operation's columns, in terms of one of its inputs.
ExpressionPtr InTermsOfBranch(const db::Expression& expression, db::LogicalSetOperation& op, size_t branch);

}  // namespace winnow::host
