// The rule `group_limit` finds a filter that bounds a window's rank, so that the window need sort only the best rows of
// each partition.
//
//   SELECT id FROM t QUALIFY rank() OVER (PARTITION BY k ORDER BY ts DESC) <= 3
//
//   Before                   After
//   FILTER rank <= 3         FILTER rank <= 3
//     WINDOW rank()            WINDOW rank()
//       SCAN t                   WINNOW_GROUP_LIMIT, best 3 by ts DESC for each k, with ties
//                                  SCAN t
//
// A row's rank depends only on the rows before it, and all of those are kept. This file finds the limit, and the plan
// walk adds the operator.

#include "duckdb/plan/rules/rank_filter.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "duckdb/plan/logical_operators.hpp"

namespace winnow::host {
namespace {

using Type = db::ExpressionType;

constexpr double kNoBound = std::numeric_limits<double>::infinity();
/// A rank may be cast to FLOAT on its way to the filter. With offsets up to this and the largest limit added, it stays
/// below 2^24, where a FLOAT holds every integer exactly.
constexpr int64_t kLargestOffset = 1'000'000;

/// Returns the constant that an expression adds to `rank`, if that is all it does.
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
  // For integers, `rank < n` is `rank <= n - 1`. A bound of another type may have been rounded down to a whole number,
  // so it is taken as inclusive.
  const double largest = std::floor(bound->GetValue<double>()) - (is_strict && bound->type().IsIntegral() ? 1 : 0);
  return std::isnan(largest) ? kNoBound : largest - static_cast<double>(*offset);
}

/// Returns a rank such that no row with a larger one meets the condition, or `kNoBound`.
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

}  // namespace

std::optional<WindowLimit> FindRankLimit(const RuleRun& run, const db::LogicalOperator& filter) {
  const uint64_t largest = run.settings().largest_group_limit;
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
    run.NoteStop(window, window.GetName(),
                 "the filter doesn't keep a rank within " + std::to_string(largest) + " rows of each group");
    return std::nullopt;
  }
  return WindowLimit{.rule = Rule::kGroupLimit, .window = &window, .rows = std::move(*rows)};
}

}  // namespace winnow::host
