#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <vector>

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

using ExpressionPtr = db::unique_ptr<db::Expression>;

/// An expression on a scan. Its `BoundReferenceExpression` number `i` is the scan's column `columns[i]`.
struct ScanExpression {
  std::shared_ptr<const db::Expression> expression;
  std::vector<size_t> columns;

  /// Of an expression of the plan that refers to no other operator's columns than the scan's.
  static ScanExpression Of(ExpressionPtr expression);
  /// Of a part of another, with only the columns that the part uses.
  static ScanExpression Of(const db::Expression& part, const std::vector<size_t>& columns);
};

/// Null if the expression is of another class.
template <class Class>
const Class* As(const db::Expression& expression) {
  return expression.GetExpressionClass() == Class::TYPE ? &expression.Cast<Class>() : nullptr;
}

/// The value of a literal that isn't NULL, or null.
const db::Value* AsLiteral(const db::Expression& expression);

bool IsOneOf(const db::Identifier& name, std::initializer_list<const char*> names);

/// Whether an aggregate sees all its group's rows, and gives its usual result.
bool IsPlainAggregate(const db::BoundAggregateExpression& aggregate);

/// Whether each row is in exactly one group: there is no ROLLUP, CUBE or GROUPING SETS.
bool IsPlainGrouping(const db::LogicalAggregate& op);

/// Puts `replacement(reference)` in the place of each reference to a column of `table`.
template <class Replacement>
void Substitute(ExpressionPtr& expression, db::TableIndex table, const Replacement& replacement) {
  db::ExpressionIterator::VisitExpressionMutable<db::BoundColumnRefExpression>(
      expression, [&](const db::BoundColumnRefExpression& reference, ExpressionPtr& slot) {
        if (reference.Binding().table_index == table) {
          slot = replacement(reference);
        }
      });
}

/// The expression with `sources[i]` in the place of column `i` of `table`. Null if that is volatile, and so might not
/// come to the same twice, or if it has grown too large.
ExpressionPtr InTermsOf(const db::Expression& expression, db::TableIndex table,
                        const db::vector<ExpressionPtr>& sources);

/// Whether the expression refers to none but these columns.
bool UsesOnly(const db::Expression& expression, const db::vector<db::ColumnBinding>& columns);

}  // namespace winnow::host
