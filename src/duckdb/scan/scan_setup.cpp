#include "duckdb/scan/scan_setup.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "duckdb/expressions/conditions.hpp"
#include "duckdb/expressions/row_executor.hpp"
#include "duckdb/files/io_pool.hpp"
#include "duckdb/tables/table_of_scan.hpp"

namespace winnow::host {

ScanSetup::ScanSetup(db::ClientContext& context, const ScanBindData& data, const db::vector<db::ColumnIndex>& columns,
                     std::vector<size_t> projection, const db::TableFilterSet* filters, ScanCounters& counters)
    : context_(context),
      database_(DatabaseState::Of(context)),
      counters_(counters),
      index_(data.index),
      index_store_(context),
      table_(TableOfScan(context, data, columns)),
      columns_(context, *table_, data.settings.rules),
      filters_(data, filters, columns_),
      projection_(std::move(projection)) {
  if (projection_.empty()) {
    projection_.resize(columns.size());
    std::iota(projection_.begin(), projection_.end(), 0);
  }
  request_.output = projection_;
  request_.filters = filters_.filters();
  request_.rules = data.settings.rules;
  request_.reliance = data.settings.reliance;
  request_.missing_columns_are_null = data.stock && data.stock->file_options.SchemaIsUnion();
  request_.binary_as_text = data.binary_as_text;
  request_.assumes_no_nans = data.assumes_no_nans;
  AddDemands(data);
  request_.columns = columns_.columns();
  const Predicate wanted = Predicate::AllOf({filters_.CurrentHint().value_or(Predicate()), request_.AllFilters()});
  table_->List(request_, wanted, *this, counters_);
  if (table_->files().total_file_count() > kMaxFiles) {
    table_->files().ListAllFiles(nullptr);  // Only the files that the filters leave count toward the limit.
  }
  if (table_->files().file_count() > kMaxFiles) {
    throw db::InvalidInputException("Winnow can't scan over %llu files%s", kMaxFiles,
                                    data.stock ? ": SET winnow_enabled = false" : "");
  }
}

/// The plan walk asks only for expressions that can be columns.
std::vector<size_t> ScanSetup::ColumnsFor(const std::vector<ScanExpression>& expressions) {
  std::vector<size_t> columns(expressions.size());
  std::ranges::transform(expressions, columns.begin(), [&](const auto& each) { return columns_.For(each).value(); });
  return columns;
}

void ScanSetup::AddDemands(const ScanBindData& data) {
  request_.limit = data.limit;
  request_.offset = data.offset;
  request_.sample = data.sample;
  if (const auto& top_n = data.top_n) {
    request_.top_n = {.order = top_n->order,
                      .columns = ColumnsFor(top_n->keys),
                      .count = top_n->count,
                      .keeps_ties = top_n->keeps_ties,
                      .is_sorted = top_n->is_sorted,
                      .takes_doubtful_bounds = top_n->takes_doubtful_bounds};
    for (const size_t key : request_.top_n->columns) {
      if (top_n->is_sorted && std::ranges::count(request_.output, key) == 0) {
        request_.output.push_back(key);
      }
    }
  }
  for (const FeedbackDemand& ordering : data.feedback) {
    Feedback feedback{.boundary = ordering.boundary,
                      .columns = ColumnsFor(ordering.keys),
                      .needs_no_nulls = ordering.needs_no_nulls,
                      .groups = ordering.groups,
                      .group_columns = ColumnsFor(ordering.group_keys)};
    // DuckDB's aggregate finds a row's group as fast as the scan can. Doing so in the scan too pays only if it saves
    // decoding other columns.
    const size_t keys = data.feedback.size() * ordering.keys.size() + ordering.group_keys.size();
    feedback.looks_up_rows = ordering.is_for_window || request_.output.size() > keys;
    request_.feedback.push_back(std::move(feedback));
  }
  for (const FeedbackDemand& extreme : data.extremes) {
    request_.extremes.push_back({.boundary = extreme.boundary, .columns = ColumnsFor(extreme.keys)});
  }
  if (data.aggregation) {
    const auto& [constants, minima, maxima, counted, summed] = *data.aggregation;
    request_.aggregation = {.constants = ColumnsFor(constants),
                            .minima = ColumnsFor(minima),
                            .maxima = ColumnsFor(maxima),
                            .counted = ColumnsFor(counted),
                            .summed = ColumnsFor(summed)};
  }
  if (data.conditional) {
    const ScanExpression& condition = data.conditional->condition;
    request_.conditional = {.filter = {.predicate = ToPredicate(condition, columns_),
                                       .columns = condition.columns,
                                       .host_id = columns_.Register(condition),
                                       .takes_doubtful_bounds = false},
                            .groups = ColumnsFor(data.conditional->groups)};
  }
}

ScanEnvironment ScanSetup::Environment() {
  return {.table = table_->files(),
          .host = *this,
          .metadata = database_.metadata,
          .counters = counters_,
          .index = index_.get(),
          .index_store = &index_store_};
}

std::unique_ptr<IoPool> ScanSetup::MakeIoPool() {
  return table_->is_remote() ? std::make_unique<DuckDbIoPool>(context_) : nullptr;
}

uint64_t ScanSetup::ReadAheadBudget() {
  // Reading further ahead hides more of a store's latency, but takes memory from the operators above.
  constexpr uint64_t kMaxBytes = uint64_t{256} << 20;
  return std::min(kMaxBytes, db::BufferManager::GetBufferManager(context_).GetMaxMemory() / 8);
}

size_t ScanSetup::PageBudget() {
  const auto threads = static_cast<size_t>(db::TaskScheduler::GetScheduler(context_).NumberOfThreads());
  // All threads together hold about a sixteenth of `memory_limit`, which leaves the rest to the operators above.
  return std::min<size_t>(ScanHost::PageBudget(),
                          db::BufferManager::GetBufferManager(context_).GetMaxMemory() / 16 / threads);
}

std::unique_ptr<HostExpression> ScanSetup::MakeExpression(size_t host_id) {
  ScanExpression expression = columns_.expression(host_id);
  // Under feedback, keys are computed for rows that might never reach the top-N, so an error must give NULL.
  const auto is_this_filter = [&](const Filter& filter) { return !filter.join && filter.host_id == host_id; };
  if (!request_.feedback.empty() && std::ranges::none_of(request_.filters, is_this_filter)) {
    auto guarded = std::make_shared<db::BoundOperatorExpression>(db::ExpressionType::OPERATOR_TRY,
                                                                 expression.expression->GetReturnType());
    guarded->GetChildrenMutable().push_back(expression.expression->Copy());
    expression.expression = std::move(guarded);
  }
  return MakeRowExecutor(context_, std::move(expression), *table_);
}

}  // namespace winnow::host
