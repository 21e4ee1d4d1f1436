#include "duckdb/plan/rules/filter_below_groups.hpp"

#include <utility>

#include "duckdb/plan/best_rows.hpp"
#include "duckdb/plan/key_targets.hpp"
#include "duckdb/plan/logical_operators.hpp"
#include "duckdb/plan/rules/filter_in_scan.hpp"
#include "duckdb/scan/scan_function.hpp"

namespace winnow::host {
namespace {

using Type = db::ExpressionType;

std::optional<BestRows> BestRowsOf(db::LogicalOperator& op) {
  std::vector<BestRows> all = BestRowsOfGrouping(op);
  // A list of several rows would lose its last ones, and a row with a NULL argument leaves its place to a worse one.
  if (all.size() == 1 && all[0].count == 1 && all[0].arguments.empty()) {
    return std::move(all[0]);
  }
  return BestRowsOfWindow(op);
}

/// A group has the keys of its rows, and its `max` or `min` is the value in the best of them.
void PutInTermsOfRows(ExpressionPtr& condition, const db::LogicalAggregate& op) {
  Substitute(condition, op.group_index,
             [&](const auto& column) { return op.groups[column.Binding().column_index]->Copy(); });
  Substitute(condition, op.aggregate_index, [&](const auto& column) {
    const auto& aggregate =
        op.expressions[column.Binding().column_index]->template Cast<db::BoundAggregateExpression>();
    const bool is_value =
        IsOneOf(aggregate.Function().GetName(), {"max", "min"}) && aggregate.GetChildren().size() == 1;
    return is_value ? aggregate.GetChildren()[0]->Copy() : column.Copy();
  });
}

/// Passes every row that is at least as good as one for which `key` compares so with `bound`. Null if that is all.
ExpressionPtr NoWorseThan(const db::BoundOrderByNode& key, Type type, const db::Expression& bound) {
  const bool descending = key.type == db::OrderType::DESCENDING;
  const Type better = descending ? Type::COMPARE_GREATERTHAN : Type::COMPARE_LESSTHAN;
  const Type no_worse = descending ? Type::COMPARE_GREATERTHANOREQUALTO : Type::COMPARE_LESSTHANOREQUALTO;
  if ((type != better && type != no_worse && type != Type::COMPARE_EQUAL) || AsLiteral(bound) == nullptr ||
      !IsOrdered(*key.expression)) {
    return nullptr;
  }
  auto test =
      db::BoundComparisonExpression::Create(type == better ? better : no_worse, key.expression->Copy(), bound.Copy());
  if (key.null_order != db::OrderByNullType::NULLS_FIRST) {
    return test;
  }
  auto is_null = db::make_uniq<db::BoundOperatorExpression>(Type::OPERATOR_IS_NULL, db::LogicalType::BOOLEAN);
  is_null->GetChildrenMutable().push_back(key.expression->Copy());
  return db::make_uniq<db::BoundConjunctionExpression>(Type::CONJUNCTION_OR, std::move(test), std::move(is_null));
}

}  // namespace

void CopyFilterBelowGroups(const RuleRun& run, const db::LogicalOperator& filter) {
  db::vector<ExpressionPtr> conditions;
  db::LogicalOperator& op = FollowFilter(filter, conditions);
  const auto rows = BestRowsOf(op);
  if (!rows) {
    return;
  }
  const auto send_down = [&](const db::Expression& implied) {
    for (KeyTarget& target : FindKeyTargets(run.context(), op.children[0], implied)) {
      if (!target.is_list && !target.key.expression->CanThrow()) {  // The scan has rows that would never get here.
        AddFilterToScan(*target.scan, std::move(target.key));
        run.NoteApplied(*AsWinnowScan(*target.scan));
      }
    }
  };
  for (ExpressionPtr& condition : conditions) {
    if (op.type == db::LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
      PutInTermsOfRows(condition, op.Cast<db::LogicalAggregate>());
    }
    if (rows->IsConstantInGroups(*condition)) {
      send_down(*condition);
    }
    ForEachComparison(*condition, [&](const db::Expression& left, Type type, const db::Expression& right) {
      const bool is_on_key = !rows->order.empty() && left.Equals(*rows->order[0].expression);
      if (const ExpressionPtr implied = is_on_key ? NoWorseThan(rows->order[0], type, right) : nullptr) {
        send_down(*implied);
      }
    });
  }
}

}  // namespace winnow::host
