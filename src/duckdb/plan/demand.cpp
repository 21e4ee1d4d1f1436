#include "duckdb/plan/demand.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "duckdb/operators/group_limit_operator.hpp"
#include "duckdb/plan/logical_operators.hpp"
#include "duckdb/vectors/type_map.hpp"

namespace winnow::host {
namespace {

using OperatorType = db::LogicalOperatorType;
using Expressions = db::vector<ExpressionPtr>;

std::optional<uint64_t> CountUsedRows(uint64_t limit, uint64_t offset) {
  uint64_t count = 0;
  const bool is_no_limit =
      __builtin_add_overflow(limit, offset, &count) || count >= std::numeric_limits<int64_t>::max();
  return is_no_limit || limit == 0 ? std::nullopt : std::optional(count);
}

MaybeDemand DemandFirstRows(const db::LogicalOperator& op) {
  const auto count = RowsUsedBy(op);
  return count ? std::optional(Demand{.count = *count}) : std::nullopt;
}

/// Has the rows that enter `op` watched for an ordering.
Ordering AddFeedbackPoint(db::LogicalOperator& op, Ordering ordering, uint64_t count,
                          const Expressions* groups = nullptr) {
  ordering.point = std::make_shared<FeedbackPoint>();
  ordering.point->above = &op;
  ordering.point->boundary =
      std::make_shared<SharedBoundary>(ordering.order.First(ordering.keys.size()), count,
                                       !ordering.has_all_keys || groups != nullptr, Rule::kTopNFeedback);
  for (const SharedExpression& key : ordering.keys) {
    ordering.point->keys.push_back(key->Copy());
  }
  for (size_t i = 0; groups != nullptr && i < groups->size(); ++i) {
    ordering.point->groups.push_back((*groups)[i]->Copy());
  }
  return ordering;
}

MaybeDemand DemandBestFirst(db::LogicalOperator& op, MaybeDemand demand, const db::vector<db::BoundOrderByNode>& orders,
                            const RuleSet& rules) {
  auto ordering = demand && demand->orderings.empty() ? ToOrdering(orders, rules) : std::nullopt;
  if (!demand || !ordering) {
    return std::nullopt;
  }
  demand->orderings = {AddFeedbackPoint(op, std::move(*ordering), demand->count)};
  return demand;
}

/// Replaces each key by `rewrite(key)`, up to the first for which that is null.
template <class Rewrite>
MaybeDemand RewriteKeys(MaybeDemand demand, const Rewrite& rewrite) {
  if (!demand) {
    return demand;
  }
  for (Ordering& ordering : demand->orderings) {
    for (size_t i = 0; i < ordering.keys.size(); ++i) {
      ordering.keys[i] = rewrite(*ordering.keys[i]);
      if (!ordering.keys[i]) {
        ordering.keys.resize(i);
        ordering.has_all_keys = false;
      }
    }
    for (SharedExpression& group : ordering.groups) {
      group = rewrite(*group);
    }
    if (ordering.keys.empty() || std::ranges::count(ordering.groups, nullptr) > 0) {
      return std::nullopt;
    }
  }
  return demand;
}

MaybeDemand KeepKeysOn(MaybeDemand demand, const db::vector<db::ColumnBinding>& columns) {
  return RewriteKeys(std::move(demand),
                     [&](const db::Expression& key) { return UsesOnly(key, columns) ? key.Copy() : nullptr; });
}

/// Below an operator that may drop rows, it isn't known how many are needed, but still which are the best.
MaybeDemand StopCounting(MaybeDemand demand) {
  if (!demand || demand->orderings.empty()) {
    return std::nullopt;
  }
  demand->counts_rows = false;
  return demand;
}

MaybeDemand PassUnion(db::LogicalSetOperation& op, size_t child, MaybeDemand demand) {
  // Another branch may have the NULLs that this one lacks.
  if (!demand || !op.setop_all || std::ranges::any_of(demand->orderings, &Ordering::needs_no_nulls)) {
    return std::nullopt;
  }
  return RewriteKeys(std::move(demand), [&](const db::Expression& key) { return InTermsOfBranch(key, op, child); });
}

/// A correlated subquery is grouped by the outer query's column, which the join makes equal to its own.
void MoveGroupsToSide(const db::LogicalComparisonJoin& join, bool is_left, Ordering& ordering) {
  for (const db::JoinCondition& condition : join.conditions) {
    if (!condition.IsComparison() || (condition.GetComparisonType() != db::ExpressionType::COMPARE_EQUAL &&
                                      condition.GetComparisonType() != db::ExpressionType::COMPARE_NOT_DISTINCT_FROM)) {
      continue;
    }
    for (SharedExpression& group : ordering.groups) {
      if (group->Equals(is_left ? condition.GetRHS() : condition.GetLHS())) {
        group = (is_left ? condition.GetLHS() : condition.GetRHS()).Copy();
      }
    }
  }
}

/// An ordering may pass to a side from which a row can be dropped without making new ones, as it would on the side that
/// an outer join pads with NULLs, or on the one in which an ASOF join looks for the nearest.
MaybeDemand PassJoin(db::LogicalOperator& op, db::JoinType type, size_t child, MaybeDemand demand) {
  using db::JoinType;
  const bool is_left = child == 0;
  const bool keeps_every_row =
      is_left ? type == JoinType::LEFT || type == JoinType::MARK || type == JoinType::SINGLE : type == JoinType::RIGHT;
  const bool keeps_some =
      type == JoinType::INNER || (is_left ? type == JoinType::SEMI || type == JoinType::ANTI
                                          : type == JoinType::RIGHT_SEMI || type == JoinType::RIGHT_ANTI);
  const bool is_lookup = op.type == OperatorType::LOGICAL_ASOF_JOIN && !is_left;
  if (!demand || demand->orderings.empty() || is_lookup || !(keeps_every_row || keeps_some)) {
    return std::nullopt;
  }
  if (type == JoinType::INNER && op.type == OperatorType::LOGICAL_COMPARISON_JOIN) {
    for (Ordering& ordering : demand->orderings) {
      MoveGroupsToSide(op.Cast<db::LogicalComparisonJoin>(), is_left, ordering);
    }
  }
  demand = KeepKeysOn(std::move(demand), op.children[child]->GetColumnBindings());
  return keeps_every_row ? demand : StopCounting(std::move(demand));
}

MaybeDemand KeepGroupKeys(MaybeDemand demand, const db::vector<db::ColumnBinding>& groups) {
  return RewriteKeys(std::move(demand),
                     [&](const db::Expression& key) { return IsSameInGroup(key, groups) ? key.Copy() : nullptr; });
}

/// N now means N groups. `ordering` is the demand's ordering in terms of their rows, and the best row of each stands
/// for it.
MaybeDemand CountGroupsInstead(db::LogicalOperator& op, Demand demand, Ordering ordering, const Expressions& groups) {
  const auto is_volatile = [](const ExpressionPtr& group) { return group->IsVolatile(); };
  if (!demand.counts_rows || demand.count > SharedBoundary::kMaxKeys || std::ranges::any_of(groups, is_volatile)) {
    return std::nullopt;
  }
  ordering = AddFeedbackPoint(op, std::move(ordering), demand.count, &groups);
  for (size_t i = 0; i < ordering.keys.size(); ++i) {
    ordering.point->keys_of_groups.push_back(demand.orderings[0].keys[i]->Copy());
  }
  ordering.point->keeps_null_groups = ordering.needs_no_nulls;
  demand.orderings = {std::move(ordering)};
  return StopCounting(std::move(demand));
}

MaybeDemand PassDistinct(db::LogicalDistinct& op, MaybeDemand demand) {
  // Any other column is taken from a group's first row, which must stay the first unless an order chooses it.
  const auto targets = BareColumns(op.distinct_targets);
  const auto is_target = [&](const db::ColumnBinding& column) { return std::ranges::count(targets, column) > 0; };
  const auto chooses = [&](const db::BoundOrderByNode& order) { return !UsesOnly(*order.expression, targets); };
  demand = KeepGroupKeys(std::move(demand), targets);
  if (!demand || demand->orderings.size() != 1 ||
      !(std::ranges::all_of(op.GetColumnBindings(), is_target) ||
        (op.order_by && std::ranges::any_of(op.order_by->orders, chooses)))) {
    return std::nullopt;
  }
  return CountGroupsInstead(op, *demand, demand->orderings[0], op.distinct_targets);
}

MaybeDemand DemandExtremes(db::LogicalAggregate& op) {
  Demand demand{.count = 1, .counts_rows = false};
  for (const ExpressionPtr& aggregate : op.expressions) {
    auto ordering = ToExtremeOrdering(*aggregate);
    if (!ordering) {
      return std::nullopt;
    }
    demand.orderings.push_back(AddFeedbackPoint(op, std::move(*ordering), 1));
  }
  return demand.orderings.empty() ? std::nullopt : std::optional(std::move(demand));
}

/// `GROUP BY g ORDER BY max(x) DESC`: a group is as good as its best row, and its other rows change nothing.
MaybeDemand PassOrderByExtreme(db::LogicalAggregate& op, Demand demand) {
  const Ordering& above = demand.orderings[0];
  auto ordering = op.expressions.size() == 1 ? ToExtremeOrdering(*op.expressions[0]) : std::nullopt;
  if (!ordering || ordering->order[0].descending != above.order[0].descending) {
    return std::nullopt;
  }
  // A group that is left with only its NULLs would come first.
  ordering->needs_no_nulls = above.order[0].nulls_first;
  return CountGroupsInstead(op, std::move(demand), std::move(*ordering), op.groups);
}

/// SQL leaves the order of a group's rows open, but a scan keeps file order for those who count on it.
bool ShowsOrderOfRows(const ExpressionPtr& expression) {
  const auto& aggregate = expression->Cast<db::BoundAggregateExpression>();
  return !aggregate.GetOrderBys() &&
         IsOneOf(aggregate.Function().GetName(), {"first", "last", "any_value", "arbitrary", "list", "array_agg",
                                                  "string_agg", "group_concat", "listagg"});
}

MaybeDemand PassAggregate(db::LogicalAggregate& op, MaybeDemand demand) {
  if (!IsPlainGrouping(op)) {
    return std::nullopt;
  }
  if (op.groups.empty()) {
    return DemandExtremes(op);
  }
  if (!demand || demand->orderings.size() != 1 || std::ranges::any_of(op.expressions, ShowsOrderOfRows)) {
    return std::nullopt;
  }
  const auto* first_key = As<db::BoundColumnRefExpression>(*demand->orderings[0].keys[0]);
  if (first_key != nullptr && first_key->Binding().table_index == op.aggregate_index) {
    return PassOrderByExtreme(op, std::move(*demand));
  }
  demand = KeepGroupKeys(std::move(demand), GroupColumns(op));
  const auto on_rows =
      RewriteKeys(demand, [&](const db::Expression& key) { return InTermsOf(key, op.group_index, op.groups); });
  return demand && on_rows ? CountGroupsInstead(op, std::move(*demand), on_rows->orderings[0], op.groups)
                           : std::nullopt;
}

/// Any operator that isn't listed may drop, add or reorder rows, and so demands all of them.
MaybeDemand PassOperator(db::LogicalOperator& op, size_t child, MaybeDemand demand) {
  switch (op.type) {
    case OperatorType::LOGICAL_UNION:
      return PassUnion(op.Cast<db::LogicalSetOperation>(), child, std::move(demand));
    case OperatorType::LOGICAL_COMPARISON_JOIN:
    case OperatorType::LOGICAL_ANY_JOIN:
    case OperatorType::LOGICAL_ASOF_JOIN:
      return PassJoin(op, op.Cast<db::LogicalJoin>().join_type, child, std::move(demand));
    case OperatorType::LOGICAL_CROSS_PRODUCT:
      return PassJoin(op, db::JoinType::INNER, child, std::move(demand));
    case OperatorType::LOGICAL_FILTER:
      return StopCounting(std::move(demand));
    case OperatorType::LOGICAL_DISTINCT:
      return PassDistinct(op.Cast<db::LogicalDistinct>(), std::move(demand));
    case OperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY:
      return PassAggregate(op.Cast<db::LogicalAggregate>(), std::move(demand));
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<Ordering> ToOrdering(const db::vector<db::BoundOrderByNode>& orders, const RuleSet& rules) {
  Ordering ordering;
  std::vector<SortKey> keys;
  for (const db::BoundOrderByNode& order : orders) {
    const auto key = ToSortKey(order);
    if (!key || order.expression->IsVolatile() || (!keys.empty() && !rules.Has(Rule::kTopNFurtherKeys))) {
      break;
    }
    ordering.keys.push_back(order.expression->Copy());
    keys.push_back(*key);
  }
  ordering.has_all_keys = keys.size() == orders.size();
  ordering.order = SortOrder(std::move(keys));
  return ordering.keys.empty() ? std::nullopt : std::optional(std::move(ordering));
}

std::optional<Ordering> ToExtremeOrdering(const db::Expression& expression) {
  const auto& aggregate = expression.Cast<db::BoundAggregateExpression>();
  const db::Identifier& name = aggregate.Function().GetName();
  if ((name != "min" && name != "max") || !IsPlainAggregate(aggregate) || aggregate.GetChildren().size() != 1) {
    return std::nullopt;
  }
  db::vector<db::BoundOrderByNode> order;
  order.push_back(OrderBy(aggregate.GetChildren()[0]->Copy(), /*descending=*/name == "max"));
  return ToOrdering(order, {});
}

std::optional<uint64_t> RowsUsedBy(const db::LogicalOperator& op) {
  if (op.type == OperatorType::LOGICAL_TOP_N) {
    return CountUsedRows(op.Cast<db::LogicalTopN>().limit, op.Cast<db::LogicalTopN>().offset);
  }
  if (op.type != OperatorType::LOGICAL_LIMIT) {
    return std::nullopt;
  }
  const auto& limit = op.Cast<db::LogicalLimit>();
  const bool has_offset = limit.offset_val.Type() != db::LimitNodeType::UNSET;
  if (limit.limit_val.Type() != db::LimitNodeType::CONSTANT_VALUE ||
      (has_offset && limit.offset_val.Type() != db::LimitNodeType::CONSTANT_VALUE)) {
    return std::nullopt;
  }
  return CountUsedRows(limit.limit_val.GetConstantValue(), has_offset ? limit.offset_val.GetConstantValue() : 0);
}

MaybeDemand DemandBestRows(db::ClientContext& context, db::LogicalOperator& op, const std::vector<BestRows>& best,
                           const RuleSet& rules) {
  const bool is_window = op.type == OperatorType::LOGICAL_WINDOW;
  Demand demand{.count = best[0].count, .counts_rows = false};
  for (const BestRows& rows : best) {
    auto ordering = ToOrdering(rows.order, rules);
    if (ordering && is_window && rows.groups.empty() && rows.kind != RankKind::kDenseRank) {
      ordering->has_all_keys &= rows.kind == RankKind::kRowNumber;
      return Demand{.count = rows.count, .orderings = {AddFeedbackPoint(op, std::move(*ordering), rows.count)}};
    }
    if (!ordering || !rules.Has(Rule::kGroupBoundary)) {
      return std::nullopt;
    }
    for (const ExpressionPtr& group : rows.groups) {
      ordering->groups.push_back(group->Copy());
    }
    ordering->point = std::make_shared<FeedbackPoint>();
    ordering->point->group_boundaries = NewSharedBoundaries(context, rows, *op.children[0], !is_window);
    ordering->point->above = &op;
    demand.orderings.push_back(std::move(*ordering));
  }
  return demand;
}

MaybeDemand DemandBelow(db::LogicalOperator& op, size_t child, MaybeDemand demand, const RuleSet& rules) {
  if (NumbersRows(op) && demand && !demand->orderings.empty()) {
    return std::nullopt;
  }
  switch (op.type) {
    case OperatorType::LOGICAL_LIMIT:
      return DemandFirstRows(op);
    case OperatorType::LOGICAL_TOP_N:
      return DemandBestFirst(op, DemandFirstRows(op), op.Cast<db::LogicalTopN>().orders, rules);
    case OperatorType::LOGICAL_ORDER_BY:  // DuckDB leaves a large top-N as a LIMIT over this.
      return DemandBestFirst(op, std::move(demand), op.Cast<db::LogicalOrder>().orders, rules);
    case OperatorType::LOGICAL_PROJECTION: {
      const db::TableIndex table = op.Cast<db::LogicalProjection>().table_index;
      return RewriteKeys(std::move(demand),
                         [&](const db::Expression& key) { return InTermsOf(key, table, op.expressions); });
    }
    default:
      break;
  }
  if (op.type == OperatorType::LOGICAL_FILTER && op.expressions.empty()) {
    return demand;  // Once its conditions have moved into the scan, it only chooses columns.
  }
  demand = rules.Has(Rule::kTopNThroughOperators) ? PassOperator(op, child, std::move(demand)) : std::nullopt;
  if (demand) {
    demand->is_below_operators = true;
  }
  return demand;
}

}  // namespace winnow::host
