#include "duckdb/scan_filters.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "duckdb/chunk_sink.hpp"
#include "duckdb/conditions.hpp"

namespace winnow::host {
namespace {

bool Calls(const db::Expression& expression, const char* function) {
  return expression.GetExpressionClass() == db::ExpressionClass::BOUND_FUNCTION &&
         expression.Cast<db::BoundFunctionExpression>().Function().GetName() == function;
}

class ExecutorFilter final : public HostFilter {
 public:
  ExecutorFilter(db::ClientContext& context, const BoundFilter& filter, FileTable& table)
      : executor_(context, *filter.expression), sink_(table, filter.columns), passing_(STANDARD_VECTOR_SIZE) {
    db::vector<db::LogicalType> types;
    for (const size_t column : filter.columns) {
      types.push_back(table.types()[column]);
    }
    input_.Initialize(db::BufferAllocator::Get(context), types);
  }

  RowSink& NewInput() override {
    input_.Reset();
    sink_.Attach(input_);
    return sink_;
  }

  size_t Select(size_t file, size_t count, uint32_t* out) override {
    sink_.Finish(file, count);
    const size_t kept = executor_.SelectExpression(input_, passing_);
    if (kept == count) {
      std::iota(out, out + count, 0);  // DuckDB may then leave the selection unwritten.
      return kept;
    }
    std::copy_n(passing_.data(), kept, out);
    if (!std::is_sorted(out, out + kept)) {
      std::sort(out, out + kept);  // An OR lists the rows of one branch after another's.
    }
    return kept;
  }

 private:
  db::ExpressionExecutor executor_;
  db::DataChunk input_;
  ChunkSink sink_;
  db::SelectionVector passing_;
};

}  // namespace

ScanFilters::ScanFilters(const ScanBindData& data, const db::TableFilterSet* pushed_down)
    // Under a top-N or a limit, hints only repeat what the scan knows, and would keep it from counting rows.
    : takes_hints_(data.settings.rules.Has(Rule::kHostHints) && !data.top_n && !data.limit),
      verifies_(data.settings.verifies) {
  if (pushed_down != nullptr) {
    for (const auto& entry : *pushed_down) {
      Add({.expression = entry.Filter().Cast<db::ExpressionFilter>().expr->Copy(), .columns = {entry.GetIndex()}});
    }
    for (const auto& entry : pushed_down->GetMultiColumnFilters()) {
      const auto& filter = entry->Cast<db::ExpressionFilter>();
      Add({.expression = filter.expr->Copy(), .columns = {filter.column_indexes.begin(), filter.column_indexes.end()}});
    }
  }
  for (const BoundFilter& filter : data.moved_filters) {
    Add(filter);
  }
}

void ScanFilters::Add(const BoundFilter& filter) {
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
  Predicate predicate = ToPredicate(filter);
  const bool moves = db::ExpressionFilter::ContainsInternalFunction(expression, db::DynamicFilterScalarFun::NAME);
  const bool is_fixed_test = predicate.test() != nullptr && !moves;
  // Verification compares two runs, so it can't use a hint that changes, or switches itself off, as rows go by.
  if (is_hint && (!takes_hints_ || (verifies_ && !is_fixed_test))) {
    return;
  }
  if (is_hint && !is_fixed_test && Calls(expression, db::OptionalFilterScalarFun::NAME)) {
    zone_hints_.push_back(filter);  // Its executor would pass every row.
    return;
  }
  filters_.push_back({.predicate = std::move(predicate),
                      .columns = filter.columns,
                      .host_id = expressions_.size(),
                      .may_throw = expression.CanThrow(),
                      .is_hint = is_hint});
  expressions_.push_back(filter);
}

std::optional<Predicate> ScanFilters::CurrentHint() const {
  if (zone_hints_.empty()) {
    return std::nullopt;
  }
  std::vector<Predicate> hints;
  std::ranges::transform(zone_hints_, std::back_inserter(hints), ToPredicate);
  return Predicate::AllOf(std::move(hints));
}

std::unique_ptr<HostFilter> MakeExecutorFilter(db::ClientContext& context, const BoundFilter& filter,
                                               FileTable& table) {
  return std::make_unique<ExecutorFilter>(context, filter, table);
}

}  // namespace winnow::host
