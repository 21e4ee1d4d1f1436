#include "duckdb/planner_statistics.hpp"

#include <utility>

#include "duckdb/column_statistics.hpp"
#include "duckdb/scan_function.hpp"

namespace winnow::host {
namespace {

/// The scan whose column a binding of `op` is, and that column's binding there.
std::pair<db::LogicalGet*, db::ColumnBinding> ScanBehind(db::LogicalOperator& op, db::ColumnBinding binding) {
  if (op.type == db::LogicalOperatorType::LOGICAL_GET && op.Cast<db::LogicalGet>().table_index == binding.table_index) {
    return {&op.Cast<db::LogicalGet>(), binding};
  }
  if (op.type == db::LogicalOperatorType::LOGICAL_PROJECTION &&
      op.Cast<db::LogicalProjection>().table_index == binding.table_index) {
    const auto* column = As<db::BoundColumnRefExpression>(*op.expressions[binding.column_index]);
    if (column == nullptr) {
      return {};
    }
    binding = column->Binding();
  }
  for (const auto& child : op.children) {
    if (const auto source = ScanBehind(*child, binding); source.first != nullptr) {
      return source;
    }
  }
  return {};
}

}  // namespace

void BoundBuildKey(db::LogicalOperator& op) {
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
  if (data == nullptr || !data->only_file || !data->only_file->version.is_settled || !type.IsIntegral() ||
      data->settings.verifies || !data->settings.rules.Has(Rule::kFileBounds)) {
    return;
  }
  if (const auto range = IntegerRangeOf(*data, scan->GetColumnIndex(binding))) {
    auto bounds = db::NumericStats::CreateUnknown(type).ToUnique();
    db::NumericStats::SetMin(*bounds, db::Value::Numeric(type, range->least));
    db::NumericStats::SetMax(*bounds, db::Value::Numeric(type, range->most));
    conditions[0].SetRightStats(std::move(bounds));
    data->is_tied_to_version = true;
  }
}

}  // namespace winnow::host
