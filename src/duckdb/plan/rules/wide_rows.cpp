// DuckDB turns `row_number() <= k` into an aggregate of a struct of all the columns. Unpacking that takes time by the
// square of their number, so very wide rows go another way.
//
// If the scan can be tied to one version of one file, DuckDB may aggregate only the rows' numbers, and fetch the rows
// in a second scan. Otherwise that scan might find other rows under those numbers, so the window is kept.

#include "duckdb/plan/rules/wide_rows.hpp"

#include <algorithm>

#include "duckdb/bind/column_statistics.hpp"
#include "duckdb/plan/logical_operators.hpp"
#include "duckdb/scan/scan_function.hpp"

namespace winnow::host {
namespace {

constexpr size_t kColumnsOfWideRow = 500;

/// Ties the scan below to its file and lets DuckDB fetch rows in a second one. Returns false if it can't be tied, or if
/// a column is computed on the way, which DuckDB would not compute again.
bool AllowSecondScan(const RuleRun& run, db::LogicalOperator& op) {
  const auto is_column = [](const auto& each) {
    return each->GetExpressionClass() == db::ExpressionClass::BOUND_COLUMN_REF;
  };
  if (op.type == db::LogicalOperatorType::LOGICAL_FILTER ||
      (op.type == db::LogicalOperatorType::LOGICAL_PROJECTION && std::ranges::all_of(op.expressions, is_column))) {
    return AllowSecondScan(run, *op.children[0]);
  }
  auto* scan = op.type == db::LogicalOperatorType::LOGICAL_GET ? &op.Cast<db::LogicalGet>() : nullptr;
  ScanBindData* data = scan != nullptr ? AsWinnowScan(*scan) : nullptr;
  if (data == nullptr || !MayPlanByBounds(*data) || !TieToOnlyFile(run.context(), *data)) {
    return false;
  }
  scan->function.late_materialization = true;
  scan->function.get_row_id_columns = data->stock_function->get_row_id_columns;
  return true;
}

/// DuckDB replaces only a window with one sort key, and a key that is given twice changes no order.
void KeepWindow(db::BoundWindowExpression& window) {
  const bool has_offsets = window.StartExpr() || window.EndExpr();  // A RANGE with them may have only one key.
  if (auto& order = window.OrderByMutable(); order.size() == 1 && !has_offsets && !window.IsVolatile()) {
    order.push_back(order[0].Copy());
  }
}

}  // namespace

void SpareWideRowsTheAggregate(const RuleRun& run, db::LogicalOperator& plan) {
  // Unused columns have yet to be dropped, so the statement's own select list shows how many are needed.
  db::LogicalOperator* select = &plan;
  while (select->type != db::LogicalOperatorType::LOGICAL_PROJECTION && select->children.size() == 1) {
    select = select->children[0].get();
  }
  if (select->expressions.size() < kColumnsOfWideRow) {
    return;
  }
  ForEachOperator(*select, [&](db::LogicalOperator& op) {
    if (op.type != db::LogicalOperatorType::LOGICAL_WINDOW || op.expressions.size() != 1 ||
        op.expressions[0]->GetExpressionType() != db::ExpressionType::WINDOW_ROW_NUMBER) {
      return;
    }
    bool has_winnow_scan = false;
    ForEachScan(op, [&](db::LogicalGet& scan) { has_winnow_scan |= AsWinnowScan(scan) != nullptr; });
    if (has_winnow_scan && !AllowSecondScan(run, *op.children[0])) {
      KeepWindow(op.expressions[0]->Cast<db::BoundWindowExpression>());
    }
  });
}

}  // namespace winnow::host
