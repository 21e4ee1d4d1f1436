#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "duckdb/expressions/expressions.hpp"
#include "scan/groups/group_boundaries.hpp"

namespace winnow::host {

/// All that an operator uses of its input is, in each group, the rows that rank within `count`. The expressions are on
/// that input's columns.
struct BestRows {
  db::vector<ExpressionPtr> groups = {};
  db::vector<db::BoundOrderByNode> order = {};
  uint64_t count = 1;
  RankKind kind = RankKind::kRowNumber;
  /// A row with NULL in one of these takes no place, though it is needed if it would.
  db::vector<ExpressionPtr> arguments = {};

  /// Leaves out the keys that can't tell any rows apart. Gives nothing if one is volatile.
  static std::optional<BestRows> Of(const db::vector<ExpressionPtr>& groups,
                                    const db::vector<db::BoundOrderByNode>& order);

  /// Whether an expression comes to the same in all rows of a group.
  bool IsConstantInGroups(const db::Expression& expression) const;
};

/// Of a WINDOW whose functions share their groups and order, and look at no later row: whatever `count` is, they give
/// the first rows the same values without the others. `kind` is `kRank` if they need the last row's peers too.
std::optional<BestRows> BestRowsOfWindow(const db::LogicalOperator& window);

/// Of a DISTINCT ON, or of aggregates such as `max` and `arg_max`, with one for each order that they go by. Empty if
/// `op` is anything else. It may add a column to a projection below.
std::vector<BestRows> BestRowsOfGrouping(db::LogicalOperator& op);

/// Whether it is a `row_number`, `rank` or `dense_rank` within the whole partition.
bool IsRank(const db::BoundWindowExpression& window);

}  // namespace winnow::host
