#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "duckdb/operators/feedback_operator.hpp"
#include "duckdb/plan/best_rows.hpp"
#include "scan/rules.hpp"

namespace winnow::host {

using SharedExpression = std::shared_ptr<const db::Expression>;

/// A top-N on its way down a plan.
struct Ordering {
  /// Its keys in terms of the operator that it has reached, as far as they could be followed. Never empty.
  std::vector<SharedExpression> keys;
  SortOrder order;           ///< May have more keys.
  bool has_all_keys = true;  ///< Nothing chooses among the rows that tie on `keys`.
  /// Where the rows that reach the top-N can be watched.
  std::shared_ptr<FeedbackPoint> point = {};
  bool needs_no_nulls = false;  ///< See `Feedback`.
  /// Under a group limit: the keys of its groups, in the same terms.
  std::vector<SharedExpression> groups = {};
};

/// What the operators above use of an operator's rows.
struct Demand {
  uint64_t count = 0;
  /// With none, the first `count` rows as they come. Otherwise the best for any of these.
  std::vector<Ordering> orderings = {};
  /// Each of the rows counts toward `count`: none is dropped on the way, or merged with another.
  bool counts_rows = true;
  bool is_below_operators = false;
};

using MaybeDemand = std::optional<Demand>;

/// The ordering of an ORDER BY, by as many of its first keys as a scan could order by.
std::optional<Ordering> ToOrdering(const db::vector<db::BoundOrderByNode>& orders, const RuleSet& rules);

/// The ordering whose best row decides an aggregate, if that is a `min` or `max`.
std::optional<Ordering> ToExtremeOrdering(const db::Expression& expression);

/// How many of its first rows a LIMIT or a top-N uses, if that is known.
std::optional<uint64_t> RowsUsedBy(const db::LogicalOperator& op);

/// What an operator demands of its input if it uses only these rows: an ordering for each.
MaybeDemand DemandBestRows(db::ClientContext& context, db::LogicalOperator& op, const std::vector<BestRows>& best,
                           const RuleSet& rules);

/// What an operator demands of its child number `child`, given what is demanded of it: one rule for each operator.
/// An ordering that starts at the operator has a point whose `above` is the operator.
MaybeDemand DemandBelow(db::LogicalOperator& op, size_t child, MaybeDemand demand, const RuleSet& rules);

}  // namespace winnow::host
