// This rewrite keeps the sign of -0.0 through the aggregate by which DuckDB runs `row_number() <= k`. It is there for
// correctness, and so has no switch. Here x is a DOUBLE.
//
//   SELECT k, x FROM t QUALIFY row_number() OVER (PARTITION BY k ORDER BY ts DESC) = 1
//
//   Before                                       After
//   GROUP BY k: arg_max_nulls_last(x, ts)        PROJECTION k, CAST(#1 AS DOUBLE)
//     SCAN t                                       GROUP BY k: arg_max_nulls_last(CAST(x AS BIT), ts)
//                                                    SCAN t

#include "duckdb/plan/signed_zeros.hpp"

#include <algorithm>
#include <utility>

#include "duckdb/plan/logical_operators.hpp"
#include "duckdb/scan/scan_function.hpp"

namespace winnow::host {
namespace {

db::LogicalType WithFloatsAsBits(const db::LogicalType& type) {
  return db::TypeVisitor::VisitReplace(type, [](const db::LogicalType& part) {
    return part.IsFloating() ? db::LogicalType(db::LogicalType::BIT) : part;
  });
}

/// Returns the operator's `arg_min_nulls_last` or `arg_max_nulls_last`, if that is its only aggregate, holds floats,
/// and lies above a Winnow scan. Otherwise returns null.
db::BoundAggregateExpression* AggregateOfRowsWithFloats(db::LogicalOperator& op) {
  if (op.type != db::LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY || op.expressions.size() != 1 ||
      !IsPlainGrouping(op.Cast<db::LogicalAggregate>())) {
    return nullptr;
  }
  auto& aggregate = op.expressions[0]->Cast<db::BoundAggregateExpression>();
  if (!IsOneOf(aggregate.Function().GetName(), {"arg_min_nulls_last", "arg_max_nulls_last"}) ||
      !IsPlainAggregate(aggregate) || aggregate.IsDistinct()) {
    return nullptr;
  }
  bool has_winnow_scan = false;
  ForEachScan(op, [&](db::LogicalGet& scan) { has_winnow_scan |= AsWinnowScan(scan) != nullptr; });
  const db::LogicalType& row = aggregate.GetChildren()[0]->GetReturnType();
  const bool has_floats = db::TypeVisitor::Contains(row, [](const db::LogicalType& part) { return part.IsFloating(); });
  return has_winnow_scan && has_floats ? &aggregate : nullptr;
}

/// Casts the aggregate's rows to bits, and returns a projection for its results that casts them back.
db::unique_ptr<db::LogicalOperator> HoldBits(db::Optimizer& optimizer, db::LogicalAggregate& op,
                                             db::BoundAggregateExpression& aggregate) {
  db::ClientContext& context = optimizer.context;
  const db::LogicalType result = aggregate.GetReturnType();
  auto operands = std::move(aggregate.GetChildrenMutable());
  const db::LogicalType bits = WithFloatsAsBits(operands[0]->GetReturnType());
  operands[0] = db::BoundCastExpression::AddCastToType(context, std::move(operands[0]), bits);
  db::vector<db::LogicalType> types;
  for (const ExpressionPtr& operand : operands) {
    types.push_back(operand->GetReturnType());
  }
  auto function = db::GetBuiltinAggregateFunction(context, aggregate.Function().GetName(), types);
  op.expressions[0] = db::FunctionBinder(context).BindAggregateFunction(std::move(function), std::move(operands));

  op.ResolveOperatorTypes();
  db::vector<ExpressionPtr> columns;
  for (const db::ColumnBinding& binding : op.GetColumnBindings()) {
    columns.push_back(db::make_uniq<db::BoundColumnRefExpression>(op.types[columns.size()], binding));
  }
  columns.back() = db::BoundCastExpression::AddCastToType(context, std::move(columns.back()), result);
  auto projection = db::make_uniq<db::LogicalProjection>(optimizer.binder.GenerateTableIndex(), std::move(columns));
  projection->SetEstimatedCardinality(op.estimated_cardinality);
  return projection;
}

void KeepSignsBelow(db::Optimizer& optimizer, db::LogicalOperator& root, db::LogicalOperator& parent) {
  for (auto& child : parent.children) {
    KeepSignsBelow(optimizer, root, *child);
    if (db::BoundAggregateExpression* aggregate = AggregateOfRowsWithFloats(*child)) {
      auto projection = HoldBits(optimizer, child->Cast<db::LogicalAggregate>(), *aggregate);
      const auto replaced = child->GetColumnBindings();
      const auto replacing = projection->GetColumnBindings();
      projection->children.push_back(std::move(child));
      child = std::move(projection);
      ForEachOperator(root, [&](db::LogicalOperator& op) {
        const auto rebind = [&](db::BoundColumnRefExpression& column, ExpressionPtr& /*slot*/) {
          if (const auto old = std::ranges::find(replaced, column.Binding());
              old != replaced.end() && &op != child.get()) {
            column.BindingMutable() = replacing[old - replaced.begin()];
          }
        };
        db::LogicalOperatorVisitor::EnumerateExpressions(op, [&](ExpressionPtr* expression) {
          db::ExpressionIterator::VisitExpressionMutable<db::BoundColumnRefExpression>(*expression, rebind);
        });
      });
    }
  }
}

}  // namespace

void KeepSignsOfZeros(db::Optimizer& optimizer, db::unique_ptr<db::LogicalOperator>& plan) {
  KeepSignsBelow(optimizer, *plan, *plan);
}

}  // namespace winnow::host
