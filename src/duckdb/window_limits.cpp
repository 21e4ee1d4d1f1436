#include "duckdb/window_limits.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "duckdb/demand.hpp"
#include "duckdb/logical_operators.hpp"

namespace winnow::host {
namespace {

using Type = db::ExpressionType;
using OperatorType = db::LogicalOperatorType;
using Orders = db::vector<db::BoundOrderByNode>;

constexpr double kNoBound = std::numeric_limits<double>::infinity();
/// With the largest limit added, a FLOAT still holds each such rank exactly.
constexpr int64_t kLargestOffset = 1'000'000;

/// What an expression adds to `rank`, if that is all it does.
std::optional<int64_t> OffsetFrom(const db::Expression& expression, const db::ColumnBinding& rank) {
  if (const auto* column = As<db::BoundColumnRefExpression>(expression)) {
    return column->Binding() == rank ? std::optional<int64_t>(0) : std::nullopt;
  }
  const auto* call = As<db::BoundFunctionExpression>(expression);
  if (call == nullptr || !call->GetReturnType().IsNumeric()) {
    return std::nullopt;
  }
  if (db::BoundCastExpression::IsCast(*call)) {
    return OffsetFrom(db::BoundCastExpression::Child(*call), rank);
  }
  const auto& operands = call->GetChildren();
  if (operands.size() != 2 || !IsOneOf(call->Function().GetName(), {"+", "-"})) {
    return std::nullopt;
  }
  const bool subtracts = call->Function().GetName() == "-";
  const size_t constant = !subtracts && AsInteger(*operands[0]) ? 0 : 1;
  const auto inner = OffsetFrom(*operands[1 - constant], rank);
  const auto step = AsInteger(*operands[constant]);
  if (!inner || !step || *step < -kLargestOffset || *step > kLargestOffset || std::abs(*inner) > kLargestOffset) {
    return std::nullopt;
  }
  return *inner + (subtracts ? -*step : *step);
}

double LargestRank(const db::Expression& left, Type type, const db::Expression& right, const db::ColumnBinding& rank) {
  const auto offset = OffsetFrom(left, rank);
  const db::Value* bound = AsLiteral(right);
  const bool is_strict = type == Type::COMPARE_LESSTHAN;
  const bool is_upper = is_strict || type == Type::COMPARE_LESSTHANOREQUALTO || type == Type::COMPARE_EQUAL ||
                        type == Type::COMPARE_NOT_DISTINCT_FROM;
  if (!offset || !is_upper || bound == nullptr || !bound->type().IsNumeric()) {
    return kNoBound;
  }
  // A fraction may have been rounded to the whole number below it.
  const double largest = std::floor(bound->GetValue<double>()) - (is_strict && bound->type().IsIntegral() ? 1 : 0);
  return std::isnan(largest) ? kNoBound : largest - static_cast<double>(*offset);
}

/// No row with a larger `rank` meets the condition.
double LargestRank(const db::Expression& condition, const db::ColumnBinding& rank) {
  const Type type = condition.GetExpressionType();
  double largest = type == Type::CONJUNCTION_OR || type == Type::COMPARE_IN ? 0 : kNoBound;
  if (const auto* conjunction = As<db::BoundConjunctionExpression>(condition)) {
    for (const ExpressionPtr& part : conjunction->GetChildren()) {
      const double own = LargestRank(*part, rank);
      largest = type == Type::CONJUNCTION_OR ? std::max(largest, own) : std::min(largest, own);
    }
  } else if (type == Type::COMPARE_IN) {
    const auto& operands = condition.Cast<db::BoundOperatorExpression>().GetChildren();
    for (size_t i = 1; i < operands.size(); ++i) {
      largest = std::max(largest, LargestRank(*operands[0], Type::COMPARE_EQUAL, *operands[i], rank));
    }
  }
  ForEachComparison(condition, [&](const db::Expression& left, Type comparison, const db::Expression& right) {
    largest = std::min(largest, LargestRank(left, comparison, right, rank));
  });
  return largest;
}

RankKind KindOf(const db::BoundWindowExpression& rank) {
  if (rank.GetExpressionType() == Type::WINDOW_ROW_NUMBER) {
    return RankKind::kRowNumber;
  }
  return rank.GetExpressionType() == Type::WINDOW_RANK ? RankKind::kRank : RankKind::kDenseRank;
}

bool IsAscendingRank(const db::BoundOrderByNode& key, const db::LogicalWindow& window) {
  const auto* column = As<db::BoundColumnRefExpression>(*key.expression);
  return column != nullptr && column->Binding().table_index == window.window_index &&
         key.type == db::OrderType::ASCENDING &&
         IsRank(window.expressions[column->Binding().column_index]->Cast<db::BoundWindowExpression>());
}

/// An order of the window's input that agrees with `outer`, and within each group with the window's own. Only peers tie
/// in it. The outer keys that are ranks are left in `outer`.
std::optional<Orders> WholeOrder(Orders& outer, const BestRows& rows, const db::LogicalWindow& window) {
  Orders whole;
  const auto has = [&](const ExpressionPtr& group) {
    return std::ranges::any_of(whole, [&](const auto& key) { return key.expression->Equals(*group); });
  };
  auto next = rows.order.begin();
  auto key = outer.begin();
  for (; key != outer.end(); ++key) {
    if (next != rows.order.end() && key->Equals(*next)) {
      ++next;
    } else if (!rows.IsConstantInGroups(*key->expression)) {
      break;
    }
    whole.push_back(key->Copy());
  }
  outer.erase(outer.begin(), key);
  // Within one group, a rank sorts as the window's keys do.
  if (outer.size() > 1 ||
      (outer.size() == 1 && !(IsAscendingRank(outer[0], window) && std::ranges::all_of(rows.groups, has)))) {
    return std::nullopt;
  }
  std::transform(next, rows.order.end(), std::back_inserter(whole), [](const auto& each) { return each.Copy(); });
  for (const ExpressionPtr& group : rows.groups) {
    if (!has(group)) {
      whole.push_back(OrderBy(group->Copy()));
    }
  }
  return whole;
}

Orders Copy(const Orders& orders) {
  Orders copy;
  std::ranges::transform(orders, std::back_inserter(copy), &db::BoundOrderByNode::Copy);
  return copy;
}

void InsertTopN(db::unique_ptr<db::LogicalOperator>& plan, Orders order, uint64_t count) {
  const auto insert = [&](db::unique_ptr<db::LogicalOperator> op) {
    op->SetEstimatedCardinality(count);
    op->children.push_back(std::move(plan));
    plan = std::move(op);
  };
  if (count <= kBatchRows) {
    insert(db::make_uniq<db::LogicalTopN>(std::move(order), count, 0));
    return;
  }
  insert(db::make_uniq<db::LogicalOrder>(std::move(order)));  // Unlike a top-N, a sort can spill.
  insert(db::make_uniq<db::LogicalLimit>(db::BoundLimitNode::ConstantValue(static_cast<int64_t>(count)),
                                         db::BoundLimitNode()));
}

}  // namespace

std::optional<WindowLimit> LimitOfRankFilter(const db::LogicalOperator& filter, uint64_t largest) {
  db::vector<ExpressionPtr> conditions;
  db::LogicalOperator& window = FollowFilter(filter, conditions);
  auto rows = BestRowsOfWindow(window);
  if (!rows) {
    return std::nullopt;
  }
  auto count = static_cast<double>(largest + 1);
  RankKind kind = RankKind::kRowNumber;
  for (size_t i = 0; i < window.expressions.size(); ++i) {
    const auto& function = window.expressions[i]->Cast<db::BoundWindowExpression>();
    const db::ColumnBinding rank(window.Cast<db::LogicalWindow>().window_index, db::ProjectionIndex(i));
    for (const ExpressionPtr& condition : conditions) {
      if (const double own = IsRank(function) ? LargestRank(*condition, rank) : kNoBound; own < count) {
        count = std::max(1.0, own);
        kind = KindOf(function);
      }
    }
  }
  rows->count = static_cast<uint64_t>(count);
  rows->kind = std::max(rows->kind, kind);
  if (rows->count > largest || (rows->order.empty() && rows->kind != RankKind::kRowNumber)) {
    return std::nullopt;
  }
  return WindowLimit{.rule = Rule::kGroupLimit, .window = &window, .rows = std::move(*rows)};
}

std::optional<WindowLimit> LimitOutsideWindow(db::LogicalOperator& limit, uint64_t largest) {
  const auto count = RowsUsedBy(limit);
  if (!count || *count > largest) {
    return std::nullopt;
  }
  Orders outer = limit.type == OperatorType::LOGICAL_TOP_N ? Copy(limit.Cast<db::LogicalTopN>().orders) : Orders();
  db::unique_ptr<db::LogicalOperator>* input = limit.children.data();
  for (; (*input)->type != OperatorType::LOGICAL_WINDOW; input = (*input)->children.data()) {
    db::LogicalOperator& op = **input;
    if (op.type == OperatorType::LOGICAL_ORDER_BY && outer.empty()) {
      outer = Copy(op.Cast<db::LogicalOrder>().orders);
      continue;
    }
    if (op.type != OperatorType::LOGICAL_PROJECTION || NumbersRows(op)) {
      return std::nullopt;
    }
    for (db::BoundOrderByNode& key : outer) {
      key.expression = InTermsOf(*key.expression, op.Cast<db::LogicalProjection>().table_index, op.expressions);
      if (!key.expression) {
        return std::nullopt;
      }
    }
  }
  const auto& window = (*input)->Cast<db::LogicalWindow>();
  const auto rows = BestRowsOfWindow(window);
  const bool has_no_real_order = rows && rows->order.empty() && rows->kind != RankKind::kRowNumber;
  auto whole = rows && !has_no_real_order ? WholeOrder(outer, *rows, window) : std::nullopt;
  if (!whole || whole->empty()) {
    return std::nullopt;
  }
  Orders above = Copy(*whole);
  std::ranges::move(outer, std::back_inserter(above));
  InsertTopN(*input, std::move(above), *count);
  return WindowLimit{.rule = Rule::kWindowLimit,
                     .window = &window,
                     .rows = {.order = std::move(*whole), .count = *count, .kind = rows->kind}};
}

}  // namespace winnow::host
