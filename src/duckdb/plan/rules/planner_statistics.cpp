#include "duckdb/plan/rules/planner_statistics.hpp"

#include <utility>

#include "duckdb/bind/column_statistics.hpp"
#include "duckdb/plan/logical_operators.hpp"
#include "duckdb/scan/scan_function.hpp"

namespace winnow::host {

void BoundBuildKey(db::ClientContext& context, db::LogicalOperator& op) {
  if (op.type != db::LogicalOperatorType::LOGICAL_COMPARISON_JOIN) {
    return;
  }
  auto& conditions = op.Cast<db::LogicalComparisonJoin>().conditions;
  if (conditions.size() != 1 || !conditions[0].IsComparison() ||
      conditions[0].GetRHS().GetExpressionClass() != db::ExpressionClass::BOUND_COLUMN_REF) {
    return;
  }
  const auto& key = conditions[0].GetRHS().Cast<db::BoundColumnRefExpression>();
  const db::LogicalType& type = key.GetReturnType();
  const auto [scan, binding] = ScanBehind(*op.children[1], key.Binding());
  ScanBindData* data = scan == nullptr ? nullptr : AsWinnowScan(*scan);
  if (data == nullptr || !MayPlanByBounds(*data) || !type.IsIntegral()) {
    return;
  }
  const auto range = IntegerRangeOf(*data, scan->GetColumnIndex(binding));
  if (range && !range->is_doubtful && TieToOnlyFile(context, *data)) {
    auto bounds = db::NumericStats::CreateUnknown(type).ToUnique();
    db::NumericStats::SetMin(*bounds, db::Value::Numeric(type, range->least));
    db::NumericStats::SetMax(*bounds, db::Value::Numeric(type, range->most));
    conditions[0].SetRightStats(std::move(bounds));
  }
}

}  // namespace winnow::host
