#include "scan/prefetch/fetch_plan.hpp"

#include <algorithm>
#include <iterator>
#include <span>

namespace winnow {
namespace {

/// A chunk of up to this size is cheaper to fetch whole than page by page, which takes at least two requests.
constexpr uint64_t kSmallChunk = 2 * kRemoteRequestCost;

/// The byte ranges that a row group is going to need.
class FetchPlan {
 public:
  explicit FetchPlan(const RowGroupTask& task) : task_(task), request_(task.file->context().request()) {
    needs_every_row_ = task.file->context().IsFullMatch(task.satisfied) && !request_.limit &&
                       request_.feedback.empty() && (!request_.top_n || request_.top_n->count == TopN::kAllRows);
  }

  bool needs_every_row() const { return needs_every_row_; }

  void AddSearched() {
    for (const size_t column : SearchedColumns(task_)) {
      Add(column, /*is_searched=*/true);
    }
  }

  void AddOutput() {
    for (const size_t column : request_.output) {
      if (!request_.IsOnlyForExtremes(column) && !task_.Omits(column)) {
        Add(column, /*is_searched=*/false);
      }
    }
  }

  void Fetch() { task_.file->Fetch(task_.row_group, std::move(ranges_)); }

 private:
  void Add(size_t column, bool is_searched) {
    for (const size_t input : request_.columns[column].inputs) {
      Add(input, is_searched);
    }
    try {
      Add(task_.file->plan(column), is_searched);
    } catch (const FormatError&) {
      return;  // It is reported if the column is really read.
    }
  }

  void Add(const parquet::ColumnPlan& plan, bool is_searched) {
    for (const parquet::ColumnPlan& child : plan.children) {
      Add(child, is_searched);
    }
    if (!plan.is_leaf()) {
      return;
    }
    const parquet::ColumnChunk& chunk = task_.file->footer().Chunk(task_.row_group, plan.field->leaf);
    if (chunk.offset_index && !chunk.indexed_pages.is_made()) {
      ranges_.push_back(*chunk.offset_index);
    }
    if (is_searched && chunk.column_index && !chunk.indexed_bounds.is_made()) {
      ranges_.push_back(*chunk.column_index);
    }
    // Without an index, finding any page takes a walk over them all.
    const bool may_be_spared =
        chunk.offset_index || chunk.walked_pages.is_made() || (is_searched && chunk.bloom_filter);
    if (needs_every_row_ || chunk.range.size <= kSmallChunk || !may_be_spared) {
      ranges_.push_back(chunk.range);
    }
  }

  const RowGroupTask& task_;
  const ScanRequest& request_;
  bool needs_every_row_ = false;
  std::vector<ByteRange> ranges_;
};

}  // namespace

std::vector<size_t> SearchedColumns(const RowGroupTask& task) {
  const ScanRequest& request = task.file->context().request();
  std::vector<size_t> columns = request.top_n ? request.top_n->columns : std::vector<size_t>();
  const auto add = [&](std::span<const size_t> more) { std::ranges::copy(more, std::back_inserter(columns)); };
  for (const Feedback& ordering : request.feedback) {
    add(ordering.columns);
    add(ordering.group_columns);
  }
  for (size_t i = 0; i < request.filters.size(); ++i) {
    if (!task.satisfied.Has(i)) {
      add(request.filters[i].columns);
    }
  }
  return columns;
}

void FetchForSearch(const RowGroupTask& task) {
  const ScanContext& context = task.file->context();
  if (const ReadAhead* ahead = context.read_ahead()) {
    FetchPlan plan(task);
    plan.AddSearched();
    if (plan.needs_every_row() || ahead->has_mostly_needed_output()) {
      plan.AddOutput();
    }
    plan.Fetch();
  }
}

void FetchEarly(const RowGroupTask& task) {
  const ScanContext& context = task.file->context();
  const ReadAhead* ahead = context.read_ahead();
  const auto& aggregation = context.request().aggregation;
  // An aggregate's row group may be answered from its footer.
  const bool may_need_nothing = ((aggregation && aggregation->summed.empty()) || task.shows_only_groups) &&
                                context.IsOnlyHintsOpen(task.satisfied);
  if (ahead != nullptr && ahead->has_room_to_spare() && !may_need_nothing && !task.totalled &&
      !task.file->fetched().HasAny(task.row_group)) {
    FetchForSearch(task);
  }
}

void FetchOutput(const RowGroupTask& task) {
  if (task.file->context().read_ahead() != nullptr) {
    FetchPlan plan(task);
    plan.AddOutput();
    plan.Fetch();
  }
}

}  // namespace winnow
