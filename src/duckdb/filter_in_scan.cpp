#include "duckdb/filter_in_scan.hpp"

#include <algorithm>
#include <utility>

#include "duckdb/conditions.hpp"
#include "duckdb/scan_function.hpp"

namespace winnow::host {
namespace {

/// DuckDB compares a row with each entry of a list in turn, so past this its join is faster.
constexpr size_t kLongestListForDuckDb = 64;

BoundFilter Rebind(const db::Expression& filter) {
  std::vector<size_t> columns;
  db::unique_ptr<db::Expression> expression = filter.Copy();
  db::ExpressionIterator::VisitExpressionMutable<db::BoundColumnRefExpression>(
      expression, [&](db::BoundColumnRefExpression& reference, db::unique_ptr<db::Expression>& slot) {
        const size_t column = reference.Binding().column_index;
        const size_t position = std::ranges::find(columns, column) - columns.begin();
        if (position == columns.size()) {
          columns.push_back(column);
        }
        slot = db::make_uniq<db::BoundReferenceExpression>(reference.GetAlias(), reference.GetReturnType(), position);
      });
  return {.expression = std::move(expression), .columns = std::move(columns)};
}

size_t LongestList(const db::Expression& expression) {
  size_t longest = 0;
  db::ExpressionIterator::VisitExpression<db::BoundOperatorExpression>(expression, [&](const auto& op) {
    longest = std::max(longest, op.GetChildren().size());
    for (const auto& child : op.GetChildren()) {
      longest = std::max(longest, LongestList(*child));
    }
  });
  return longest;
}

bool IsShielded(const db::Expression& filter) {
  return filter.GetExpressionType() == db::ExpressionType::CONJUNCTION_OR &&
         filter.Cast<db::BoundConjunctionExpression>().GetChildren().front()->IsFoldable();
}

bool IsVolatile(const db::unique_ptr<db::Expression>& expression) { return expression->IsVolatile(); }

}  // namespace

void MoveFiltersIntoScans(db::unique_ptr<db::LogicalOperator>& plan) {
  for (auto& child : plan->children) {
    MoveFiltersIntoScans(child);
  }
  if (plan->type != db::LogicalOperatorType::LOGICAL_FILTER ||
      plan->children[0]->type != db::LogicalOperatorType::LOGICAL_GET) {
    return;
  }
  auto& scan = plan->children[0]->Cast<db::LogicalGet>();
  ScanBindData* data = AsWinnowScan(scan);
  // A volatile filter, such as one on random(), has no answer for a zone, nor the same one twice for a row.
  if (data == nullptr || !data->settings.rules.Has(Rule::kFilterInScan) ||
      std::ranges::any_of(plan->expressions, IsVolatile)) {
    return;
  }
  for (const auto& expression : plan->expressions) {
    data->moved_filters.push_back(Rebind(*expression));
  }
  db::vector<db::ProjectionIndex> output;
  for (const db::ColumnBinding& binding : plan->GetColumnBindings()) {
    output.push_back(binding.column_index);
  }
  scan.projection_ids = std::move(output);
  if (plan->has_estimated_cardinality) {
    scan.SetEstimatedCardinality(plan->estimated_cardinality);
  }
  plan = std::move(plan->children[0]);
}

void ShieldInLists(db::ClientContext& context, db::LogicalGet& /*scan*/, db::FunctionData* bind_data,
                   db::vector<db::unique_ptr<db::Expression>>& filters) {
  if (!bind_data->Cast<ScanBindData>().settings.rules.Has(Rule::kFilterInScan) ||
      db::Optimizer::OptimizerDisabled(context, db::OptimizerType::EXTENSION) ||
      std::ranges::any_of(filters, IsVolatile)) {
    return;
  }
  for (auto& filter : filters) {
    if (!db::InClauseRewriter::HasRewritableInClause(*filter) || IsShielded(*filter)) {
      continue;
    }
    if (LongestList(*filter) <= kLongestListForDuckDb || ToPredicate(Rebind(*filter)).test() != nullptr) {
      // The rewrite looks only at the first operand of an OR.
      filter = db::make_uniq<db::BoundConjunctionExpression>(
          db::ExpressionType::CONJUNCTION_OR, db::make_uniq<db::BoundConstantExpression>(db::Value::BOOLEAN(false)),
          std::move(filter));
    }
  }
}

}  // namespace winnow::host
