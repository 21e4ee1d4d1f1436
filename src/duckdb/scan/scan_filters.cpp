#include "duckdb/scan/scan_filters.hpp"

#include <utility>

#include "duckdb/expressions/conditions.hpp"
#include "duckdb/expressions/key_test.hpp"
#include "duckdb/expressions/text_conditions.hpp"
#include "filter/text/text_search.hpp"
#include "scan/read/join_filter.hpp"

namespace winnow::host {

ScanFilters::ScanFilters(const ScanBindData& data, const db::TableFilterSet* pushed_down, ScanColumns& columns)
    : columns_(columns),
      // Under a top-N or a limit, hints only repeat what the scan knows, and would keep it from counting rows.
      takes_hints_(data.settings.rules.Has(Rule::kHostHints) && !data.top_n && !data.limit),
      verifies_(data.settings.verifies) {
  if (data.gate && data.gate->quota->is_met()) {
    AddForRule(data.gate->rule,
               {.expression = db::make_uniq<db::BoundConstantExpression>(db::Value::BOOLEAN(false)), .columns = {}},
               /*is_hint=*/false);
  }
  for (const JoinFilterDemand& demand : data.join_filters) {
    Add(demand);
  }
  for (const ScanExpression& filter : data.moved_filters) {
    db::ExpressionIterator::VisitExpression<db::BoundReferenceExpression>(*filter.expression, [&](const auto& column) {
      if (column.GetReturnType().id() == db::LogicalTypeId::TIMESTAMP_TZ) {
        filtered_instants_.push_back(filter.columns[column.Index()]);
      }
    });
  }
  if (pushed_down != nullptr) {
    for (const auto& entry : *pushed_down) {
      Add({.expression = entry.Filter().Cast<db::ExpressionFilter>().expr->Copy(), .columns = {entry.GetIndex()}});
    }
    for (const auto& entry : pushed_down->GetMultiColumnFilters()) {
      const auto& filter = entry->Cast<db::ExpressionFilter>();
      Add({.expression = filter.expr->Copy(), .columns = {filter.column_indexes.begin(), filter.column_indexes.end()}});
    }
  }
  for (const ScanExpression& filter : data.moved_filters) {
    Add(filter);
  }
  for (const auto& [rule, condition] : data.hints) {
    AddForRule(rule, {.expression = WithPublishedKeys(*condition.expression), .columns = condition.columns},
               /*is_hint=*/true);
  }
}

void ScanFilters::AddForRule(Rule rule, const ScanExpression& condition, bool is_hint) {
  filters_.push_back({.predicate = ToPredicate(condition, columns_),
                      .columns = condition.columns,
                      .host_id = columns_.Register(condition),
                      .is_hint = is_hint,
                      .takes_doubtful_bounds = false,
                      .rule = rule});
}

void ScanFilters::Add(const ScanExpression& filter) {
  const db::Expression& expression = *filter.expression;
  if (expression.GetExpressionType() == db::ExpressionType::CONJUNCTION_AND) {
    for (const auto& part : expression.Cast<db::BoundConjunctionExpression>().GetChildren()) {
      Add({.expression = {filter.expression, part.get()}, .columns = filter.columns});
    }
    return;
  }
  const bool is_hint =
      expression.GetExpressionClass() == db::ExpressionClass::BOUND_FUNCTION &&
      db::TableFilterFunctions::IsTableFilterFunction(expression.Cast<db::BoundFunctionExpression>().Function());
  // DuckDB derives a hint from `ts::DATE = ...` that loses rows where the clocks go back across midnight. The filter
  // itself gives an exact range.
  if (is_hint && filter.columns.size() == 1 && std::ranges::count(filtered_instants_, filter.columns[0]) > 0) {
    return;
  }
  Predicate predicate = ToPredicate(filter, columns_);
  const bool moves = db::ExpressionFilter::ContainsInternalFunction(expression, db::DynamicFilterScalarFun::NAME);
  const bool is_fixed_test =
      predicate.test() != nullptr && columns_.columns()[predicate.test()->column].is_decoded() && !moves;
  // Verification compares two runs, so it can't use a hint that changes, or switches itself off, as rows go by.
  if (is_hint && (!takes_hints_ || (verifies_ && !is_fixed_test))) {
    return;
  }
  if (is_hint && !is_fixed_test && AsCallOf(expression, {db::OptionalFilterScalarFun::NAME}) != nullptr) {
    zone_hints_.push_back(filter);  // DuckDB's executor passes every row for an optional filter.
    return;
  }
  filters_.push_back({.predicate = std::move(predicate),
                      .columns = filter.columns,
                      .host_id = columns_.Register(filter),
                      .may_throw = expression.CanThrow(),
                      .is_hint = is_hint,
                      .takes_doubtful_bounds = filter.columns.size() == 1});
  if (is_fixed_test) {
    return;
  }
  const auto excluded = FindExcludedText(expression);
  const auto searched = excluded ? excluded : FindSearchedText(expression);
  if (const auto column = searched ? columns_.For(*searched->text, filter.columns) : std::nullopt;
      column && columns_.columns()[*column].source == ScanColumn::Source::kStored) {
    (excluded ? filters_.back().search_for_failures : filters_.back().search) =
        std::make_shared<TextSearch>(searched->needles, ActiveKernels(), /*null_passes=*/excluded.has_value());
    filters_.back().searched_column = *column;
  }
}

void ScanFilters::Add(const JoinFilterDemand& demand) {
  auto filter = demand.source->published();
  if (!filter) {
    return;
  }
  std::vector<size_t> keys;
  bool may_throw = false;
  for (const ScanExpression& key : demand.keys) {
    keys.push_back(columns_.For(key).value_or(key.columns[0]));  // A list has no order, and is a bare column.
    may_throw |= columns_.columns()[keys.back()].is_computed() && key.expression->CanThrow();
  }
  filters_.push_back(MakeJoinFilter(std::move(filter), columns_.columns(), keys, !may_throw, ToString(demand.keys)));
}

std::optional<Predicate> ScanFilters::CurrentHint() const {
  if (zone_hints_.empty()) {
    return std::nullopt;
  }
  std::vector<Predicate> hints;
  hints.reserve(zone_hints_.size());
  for (const ScanExpression& hint : zone_hints_) {
    hints.push_back(ToPredicate(hint, columns_));
  }
  return Predicate::AllOf(std::move(hints));
}

}  // namespace winnow::host
