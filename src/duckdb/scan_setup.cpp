#include "duckdb/scan_setup.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "duckdb/row_executor.hpp"
#include "prune/judge.hpp"

namespace winnow::host {
namespace {

/// A folder that stands in a table in the place of a file.
class FolderZone final : public Zone {
 public:
  FolderZone(FileTable& table, size_t folder) : table_(table), folder_(folder) {}

  ColumnBounds Bounds(size_t column) const override {
    try {
      return table_.IsHiveKey(column) ? ColumnBounds::Exactly(table_.Constant(folder_, column)) : ColumnBounds{};
    } catch (const std::exception&) {
      return {};  // A folder with no files needn't have the keys, or their types.
    }
  }

 private:
  FileTable& table_;
  size_t folder_;
};

}  // namespace

ScanSetup::ScanSetup(db::ClientContext& context, const ScanBindData& data, const db::vector<db::ColumnIndex>& columns,
                     std::vector<size_t> projection, const db::TableFilterSet* filters)
    : context_(context),
      database_(DatabaseState::Of(context)),
      table_(context, data, columns),
      columns_(context, table_, data.settings.rules),
      filters_(data, filters, columns_),
      projection_(std::move(projection)) {
  if (projection_.empty()) {
    projection_.resize(columns.size());
    std::iota(projection_.begin(), projection_.end(), 0);
  }
  request_.output = projection_;
  request_.filters = filters_.filters();
  request_.rules = data.settings.rules;
  request_.missing_columns_are_null = data.stock->file_options.SchemaIsUnion();
  request_.binary_as_text = data.binary_as_text;
  request_.assumes_no_nans = data.assumes_no_nans;
  AddDemands(data);
  request_.columns = columns_.columns();
  if (data.tree) {
    ListFolders(*data.tree);
  }
}

void ScanSetup::ListFolders(const HiveTree& tree) {
  const std::vector<bool> wanted = WantedFolders(tree);
  has_unlisted_folders_ = std::count(wanted.begin(), wanted.end(), false) > 0;
  table_.SetFiles(has_unlisted_folders_ ? tree.List(context_, wanted) : tree.ListAll(context_));
  if (table_.file_count() > kMostFiles) {
    throw db::InvalidInputException("Winnow can't scan over %llu files: SET winnow_enabled = false", kMostFiles);
  }
}

std::vector<bool> ScanSetup::WantedFolders(const HiveTree& tree) {
  std::vector<Predicate> filters{filters_.CurrentHint().value_or(Predicate())};
  std::ranges::transform(request_.filters, std::back_inserter(filters), &Filter::predicate);
  const Predicate predicate = Predicate::AllOf(std::move(filters));
  bool uses_keys = false;
  predicate.ForEachTest([&](const ColumnTest& test) {
    const ScanColumn& column = request_.columns[test.column];
    uses_keys |= table_.IsHiveKey(test.column) ||
                 std::ranges::any_of(column.inputs, [&](size_t input) { return table_.IsHiveKey(input); });
  });
  std::vector<bool> wanted(tree.folders()->files.size(), true);
  if (!uses_keys || table_.NumbersFiles() || !request_.rules.Has(Rule::kPartitionValues)) {
    return wanted;
  }
  table_.SetFiles(tree.folders());
  for (size_t folder = 0; folder < wanted.size(); ++folder) {
    wanted[folder] = Judge(predicate, ComputedZone(request_.columns, FolderZone(table_, folder))) != Verdict::kNone;
  }
  return wanted;
}

/// The plan walk asks only for expressions that can be columns.
std::vector<size_t> ScanSetup::ColumnsFor(const std::vector<ScanExpression>& expressions) {
  std::vector<size_t> columns(expressions.size());
  std::ranges::transform(expressions, columns.begin(), [&](const auto& each) { return columns_.For(each).value(); });
  return columns;
}

void ScanSetup::AddDemands(const ScanBindData& data) {
  request_.limit = data.limit;
  if (const auto& top_n = data.top_n) {
    request_.top_n = {.order = top_n->order,
                      .columns = ColumnsFor(top_n->keys),
                      .count = top_n->count,
                      .keeps_ties = top_n->keeps_ties,
                      .is_sorted = top_n->is_sorted};
    for (const size_t key : request_.top_n->columns) {
      if (top_n->is_sorted && std::ranges::count(request_.output, key) == 0) {
        request_.output.push_back(key);
      }
    }
  }
  for (const FeedbackDemand& goal : data.feedback) {
    Feedback feedback{.boundary = goal.boundary,
                      .columns = ColumnsFor(goal.keys),
                      .needs_no_nulls = goal.needs_no_nulls,
                      .groups = goal.groups,
                      .group_columns = ColumnsFor(goal.group_keys)};
    // DuckDB's aggregate looks a row up as fast as the scan can, so only other columns make that worth doing twice.
    const size_t keys = data.feedback.size() * goal.keys.size() + goal.group_keys.size();
    feedback.looks_up_rows = goal.is_for_window || request_.output.size() > keys;
    request_.feedback.push_back(std::move(feedback));
  }
  for (const FeedbackDemand& extreme : data.extremes) {
    request_.extremes.push_back({.boundary = extreme.boundary, .columns = ColumnsFor(extreme.keys)});
  }
  if (data.summary) {
    request_.summary = data.summary->of_columns;
    request_.summary->constants = ColumnsFor(data.summary->constants);
  }
}

ScanEnvironment ScanSetup::Environment(ScanCounters& counters) {
  return {.table = table_, .host = *this, .metadata = database_.metadata, .counters = counters};
}

std::unique_ptr<HostExpression> ScanSetup::MakeExpression(size_t host_id) {
  ScanExpression expression = columns_.expression(host_id);
  // See `Feedback`.
  const auto is_this_filter = [&](const Filter& filter) { return !filter.join && filter.host_id == host_id; };
  if (!request_.feedback.empty() && std::ranges::none_of(request_.filters, is_this_filter)) {
    auto guarded = std::make_shared<db::BoundOperatorExpression>(db::ExpressionType::OPERATOR_TRY,
                                                                 expression.expression->GetReturnType());
    guarded->GetChildrenMutable().push_back(expression.expression->Copy());
    expression.expression = std::move(guarded);
  }
  return MakeRowExecutor(context_, std::move(expression), table_);
}

}  // namespace winnow::host
