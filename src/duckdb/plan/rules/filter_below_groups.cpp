// The rule `filter_below_groups` copies a filter from above a window or a grouping into the scan below it.
//
//   SELECT k, max(ts) FROM t GROUP BY k HAVING max(ts) >= 19000
//
//   Before                         After
//   FILTER max(ts) >= 19000        FILTER max(ts) >= 19000
//     GROUP BY k: max(ts)            GROUP BY k: max(ts)
//       SCAN t                         SCAN t, filter ts >= 19000
//
// A group whose best row passes still has that row. Any other group vanishes, and the FILTER would have dropped it.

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

std::optional<BestRows> FindBestRows(db::LogicalOperator& op) {
  std::vector<BestRows> all = BestRowsOfGrouping(op);
  // An aggregate that lists several rows would lose its last ones. Where a NULL argument counts, the best row by the
  // key may not be the one that the aggregate takes.
  if (all.size() == 1 && all[0].count == 1 && all[0].arguments.empty()) {
    return std::move(all[0]);
  }
  return BestRowsOfWindow(op);
}

/// Rewrites a condition on groups as one on their best rows: a group has that row's keys, and its `max` or `min` is
/// that row's value.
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

/// Given the condition `key <type> bound`, returns a test that passes every row which sorts no later than one that
/// meets it. Returns null if the condition gives no such test.
ExpressionPtr MakeNoWorseTest(const db::BoundOrderByNode& key, Type type, const db::Expression& bound) {
  const bool descending = key.type == db::OrderType::DESCENDING;
  const Type better = descending ? Type::COMPARE_GREATERTHAN : Type::COMPARE_LESSTHAN;
  const Type no_worse = descending ? Type::COMPARE_GREATERTHANOREQUALTO : Type::COMPARE_LESSTHANOREQUALTO;
  if ((type != better && type != no_worse && type != Type::COMPARE_EQUAL) || AsLiteral(bound) == nullptr ||
      !IsOrdered(*key.expression)) {
    return nullptr;
  }
  auto test =
      db::BoundComparisonExpression::Create(type == better ? better : no_worse, key.expression->Copy(), bound.Copy());
  // Where NULLs sort first they beat every value, so they must pass too.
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
  const auto rows = FindBestRows(op);
  if (!rows) {
    return;
  }
  const auto send_down = [&](const db::Expression& implied) {
    for (KeyTarget& target : FindKeyTargets(run.context(), op.children[0], implied)) {
      if (!target.is_list && !target.key.expression->CanThrow()) {  // It would see rows that never get here.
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
      if (const ExpressionPtr implied = is_on_key ? MakeNoWorseTest(rows->order[0], type, right) : nullptr) {
        send_down(*implied);
      }
    });
  }
}

}  // namespace winnow::host
