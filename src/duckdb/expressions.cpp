#include "duckdb/expressions.hpp"

#include <algorithm>
#include <utility>

namespace winnow::host {
namespace {

/// Each projection that uses a column twice can double an expression.
constexpr size_t kMostNodes = 256;

size_t CountNodes(const db::Expression& expression) {
  size_t nodes = 1;
  db::ExpressionIterator::EnumerateChildren(expression,
                                            [&](const db::Expression& child) { nodes += CountNodes(child); });
  return nodes;
}

/// Numbers the columns that an expression's `Reference`s stand for, in the order in which they come.
template <class Reference, class ColumnOf>
ScanExpression Renumbered(ExpressionPtr expression, const ColumnOf& column_of) {
  std::vector<size_t> columns;
  db::ExpressionIterator::VisitExpressionMutable<Reference>(
      expression, [&](const Reference& reference, ExpressionPtr& slot) {
        const size_t column = column_of(reference);
        const size_t position = std::ranges::find(columns, column) - columns.begin();
        if (position == columns.size()) {
          columns.push_back(column);
        }
        slot = db::make_uniq<db::BoundReferenceExpression>(reference.GetAlias(), reference.GetReturnType(), position);
      });
  return {.expression = std::move(expression), .columns = std::move(columns)};
}

}  // namespace

ScanExpression ScanExpression::Of(ExpressionPtr expression) {
  return Renumbered<db::BoundColumnRefExpression>(
      std::move(expression), [](const auto& reference) -> size_t { return reference.Binding().column_index; });
}

ScanExpression ScanExpression::Of(const db::Expression& part, const std::vector<size_t>& columns) {
  return Renumbered<db::BoundReferenceExpression>(part.Copy(),
                                                  [&](const auto& reference) { return columns[reference.Index()]; });
}

const db::Value* AsLiteral(const db::Expression& expression) {
  const auto* constant = As<db::BoundConstantExpression>(expression);
  return constant == nullptr || constant->GetValue().IsNull() ? nullptr : &constant->GetValue();
}

bool IsOneOf(const db::Identifier& name, std::initializer_list<const char*> names) {
  return std::ranges::any_of(names, [&](const char* candidate) { return name == candidate; });
}

bool IsPlainAggregate(const db::BoundAggregateExpression& aggregate) {
  return !aggregate.GetFilter() && !aggregate.GetOrderBys() &&
         aggregate.StateExportMode() == db::AggregateStateExportMode::NONE;
}

bool IsPlainGrouping(const db::LogicalAggregate& op) {
  return op.grouping_functions.empty() &&
         (op.grouping_sets.empty() || (op.grouping_sets.size() == 1 && op.grouping_sets[0].size() == op.groups.size()));
}

ExpressionPtr InTermsOf(const db::Expression& expression, db::TableIndex table,
                        const db::vector<ExpressionPtr>& sources) {
  ExpressionPtr inlined = expression.Copy();
  Substitute(inlined, table, [&](const db::BoundColumnRefExpression& reference) {
    return sources[reference.Binding().column_index]->Copy();
  });
  return inlined->IsVolatile() || CountNodes(*inlined) > kMostNodes ? nullptr : std::move(inlined);
}

bool UsesOnly(const db::Expression& expression, const db::vector<db::ColumnBinding>& columns) {
  bool uses_only = true;
  db::ExpressionIterator::VisitExpression<db::BoundColumnRefExpression>(
      expression, [&](const db::BoundColumnRefExpression& reference) {
        uses_only &= std::ranges::find(columns, reference.Binding()) != columns.end();
      });
  return uses_only;
}

}  // namespace winnow::host
