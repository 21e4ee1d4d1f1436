#include "scan/inspect/verify.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "prune/boundary.hpp"
#include "prune/judge.hpp"
#include "scan/aggregate/synthetic_rows.hpp"
#include "scan/scan.hpp"
#include "scan/skip/file_opener.hpp"

namespace winnow {
namespace {

/// A batch of some of a scan's flat columns.
class Batch final : public RowSink {
 public:
  Batch(const ScanRequest& request, const std::vector<size_t>& columns) : columns_(columns.size()) {
    for (const size_t column : columns) {
      storages_.push_back(StorageOf(request.columns[column].type));
    }
  }

  ColumnWriter* Writer(size_t position) override { return &columns_[position]; }
  ColumnWriter* Weights() override { return &weights_; }
  uint64_t WeightOf(size_t row) const {
    return weights_.size() == 0 ? 1 : Load<uint64_t>(weights_.values() + row * sizeof(uint64_t));
  }
  Cell At(size_t position, size_t row) const { return columns_[position].At(storages_[position], row); }

 private:
  std::vector<ColumnBatch> columns_;
  std::vector<Storage> storages_;
  ColumnBatch weights_;
};

struct Row {
  size_t file = 0;
  size_t number = 0;
  uint64_t batch = 0;
  Key keys;
};

template <class Visit>
void ForEachRow(ScanRequest request, const std::vector<size_t>& keys, const ScanEnvironment& environment,
                const Visit& visit) {
  request.limit.reset();
  request.sample.reset();
  request.aggregation.reset();
  request.output = keys;
  request.output.push_back(request.columns.size());
  request.columns.push_back({.name = {}, .type = {.id = TypeId::kInt64}, .source = ScanColumn::Source::kRowNumber});
  Batch batch(request, request.output);
  Scan scan(std::move(request), environment);
  Scan::Worker worker(scan);
  for (Scan::Step step; (step = worker.Next(batch)).kind != Scan::Step::Kind::kDone;) {
    environment.host.CheckInterrupt();
    Row row{.file = step.file, .batch = worker.batch(), .keys = Key(keys.size())};
    for (size_t i = 0; i < step.rows; ++i) {
      for (size_t key = 0; key < keys.size(); ++key) {
        row.keys[key] = batch.At(key, i);
      }
      row.number = static_cast<size_t>(std::get<Int128>(batch.At(keys.size(), i).value_or(Int128{0})));
      visit(row);
    }
  }
}

[[noreturn]] void Fail(const Table& table, size_t file, const std::string& what) {
  throw FileError(FileError::Kind::kMalformed, table.Path(file),
                  "winnow_verify found that its statistics are false: " + what);
}

/// Compares the rows that a scan delivers with those of a scan that skips nothing.
class RowCheck {
 public:
  RowCheck(const ScanRequest& request, const ScanEnvironment& environment)
      : request_(request),
        top_n_(request.top_n),
        environment_(environment),
        keys_(top_n_ ? top_n_->columns : std::vector<size_t>()),
        delivered_(environment.table.file_count()),
        last_needed_(top_n_ ? top_n_->order : SortOrder(), top_n_ ? top_n_->count : 0) {
    for (const Feedback& ordering : request.feedback) {
      keys_.insert(keys_.end(), ordering.group_columns.begin(), ordering.group_columns.end());
      keys_.insert(keys_.end(), ordering.columns.begin(), ordering.columns.end());
      group_keys_.emplace_back(ordering.groups ? ordering.groups->limit().groups : SortOrder(), SortOrder(),
                               environment.host.allocator());
    }
  }

  void Run() {
    // A scan learns which chunks have no NaN, and then skips more. This first run does the learning, so that the run
    // that is checked skips as the real one will.
    ForEachRow(request_, keys_, environment_, [](const Row& /*row*/) {});
    ForEachRow(request_, keys_, environment_, [&](const Row& row) { NoteDelivered(row); });
    last_needed_.Update();

    ScanRequest unpruned = request_;
    unpruned.rules = RuleSet::None();
    unpruned.top_n.reset();
    unpruned.feedback.clear();
    ForEachRow(unpruned, keys_, environment_, [&](const Row& row) {
      if (row.number < delivered_[row.file].size() && delivered_[row.file][row.number]) {
        delivered_[row.file][row.number] = false;
      } else if (CouldMatter(row.keys)) {
        FailAt(row.file, row.number, "was skipped, but belongs in the result");
      }
    });
    for (size_t file = 0; file < delivered_.size(); ++file) {
      const auto extra = std::find(delivered_[file].begin(), delivered_[file].end(), true);
      if (extra != delivered_[file].end()) {
        FailAt(file, extra - delivered_[file].begin(), "was passed untested, but fails the filter");
      }
    }
  }

 private:
  void NoteDelivered(const Row& row) {
    delivered_[row.file].resize(std::max(delivered_[row.file].size(), row.number + 1));
    delivered_[row.file][row.number] = true;
    if (top_n_ && top_n_->count != TopN::kAllRows) {
      last_needed_.OfferRows(row.keys, 1);
      if (last_needed_.is_due()) {
        last_needed_.Update();
      }
    }
    if (top_n_ && top_n_->is_sorted) {
      CheckOrderOfRuns(top_n_->order, row);
    }
  }

  void CheckOrderOfRuns(const SortOrder& order, const Row& row) {
    if (row.batch != worst_.batch) {
      worst_of_earlier_runs_ = worst_;
    }
    if (order.Better(row.keys, worst_of_earlier_runs_.keys)) {
      FailAt(row.file, row.number,
             "belongs before row " + std::to_string(worst_of_earlier_runs_.number) + " of \"" +
                 environment_.table.Path(worst_of_earlier_runs_.file) + "\", so one of them lies outside its bounds");
    }
    if (!order.Better(row.keys, worst_.keys)) {
      worst_ = row;
    }
  }

  /// Returns the boundary of the group that has these keys, or null.
  static std::shared_ptr<const Boundary> FindGroupBoundary(const GroupBoundaries& groups, const Cell* keys,
                                                           GroupedKeys& batch) {
    const GroupLimit& limit = groups.limit();
    batch.Read(RowSet::Run(0, 1), [&](size_t key, RowSet /*rows*/, ColumnBatch& out) {
      WriteCells(limit.groups[key].storage, {keys + key, 1}, out);
    });
    const auto boundary = groups.WorstBoundary(batch);
    return boundary ? Boundary::At(limit.order, *boundary, Rule::kGroupBoundary, limit.keeps_ties()) : nullptr;
  }

  bool CouldMatter(const Key& keys) {
    if (const Key& last = last_needed_.boundary(); top_n_ && !last.empty()) {
      return top_n_->order.Better(keys, last) || (top_n_->keeps_ties && keys == last);
    }
    const Cell* next = keys.data();
    auto batch = group_keys_.begin();
    const auto is_within = [&](const Feedback& ordering) {
      const auto boundary =
          ordering.groups ? FindGroupBoundary(*ordering.groups, next, *batch++) : ordering.boundary->Current();
      next += ordering.group_columns.size();
      std::vector<ColumnBounds> bounds(ordering.columns.size());
      std::ranges::generate(bounds, [&] { return ColumnBounds::Exactly(*next++); });
      return !boundary || Judge(boundary->may_win, KeyZone(bounds)) != Verdict::kNone;
    };
    return request_.feedback.empty() || std::ranges::any_of(request_.feedback, is_within);
  }

  [[noreturn]] void FailAt(size_t file, size_t row, const std::string& what) const {
    Fail(environment_.table, file, "row " + std::to_string(row) + " " + what);
  }

  const ScanRequest& request_;
  const std::optional<TopN>& top_n_;
  const ScanEnvironment& environment_;
  std::vector<size_t> keys_;
  std::vector<GroupedKeys> group_keys_;  ///< One for each ordering.
  std::vector<std::vector<bool>> delivered_;
  RunningBoundary last_needed_;
  Row worst_;
  Row worst_of_earlier_runs_;
};

/// The bounds and the counts of values of some columns, which is all that an `Aggregation` can ask of them.
struct Tally {
  std::vector<ColumnBounds> bounds;
  std::vector<uint64_t> values;

  explicit Tally(size_t columns)
      : bounds(columns, {.may_have_values = false, .may_have_nulls = false}), values(columns) {}

  void Add(const Batch& batch, size_t rows) {
    for (size_t column = 0; column < bounds.size(); ++column) {
      for (size_t row = 0; row < rows; ++row) {
        const Cell cell = batch.At(column, row);
        bounds[column].Widen(ColumnBounds::Exactly(cell));
        values[column] += cell ? batch.WeightOf(row) : 0;
      }
    }
  }
};

Tally TallyRows(const RowGroupTask& task, const std::vector<size_t>& columns, RowMatcher& matcher) {
  RowGroupReader reader(task);
  Batch batch(reader.context().request(), columns);
  Tally tally(columns.size());
  for (size_t first = 0; first < task.rows(); first += kBatchRows) {
    reader.context().host.CheckInterrupt();
    const RowSet rows = RowSet::Run(0, task.rows()).Slice(first, kBatchRows);
    reader.KeepOnly({.first = rows.front(), .end = rows.back()});
    matcher.Read(reader, columns, rows, batch);
    tally.Add(batch, rows.size());
  }
  return tally;
}

bool AreSyntheticRowsTrue(Cursor& synthetic_rows, const Aggregation& aggregation, RowMatcher& matcher) {
  const RowGroupTask& task = synthetic_rows.task();
  const ScanContext& context = task.file->context();
  const std::vector<size_t>& output = context.request().output;
  Batch batch(context.request(), output);
  Tally claimed(output.size());
  while (!synthetic_rows.is_done()) {
    const size_t rows = synthetic_rows.Next(matcher, batch);
    claimed.Add(batch, rows);
  }
  const Tally actual = TallyRows(task, output, matcher);
  bool are_true = true;
  for (size_t i = 0; i < output.size(); ++i) {
    const auto is_in = [&](const std::vector<size_t>& columns) { return std::ranges::count(columns, output[i]) > 0; };
    are_true &= (!is_in(aggregation.minima) || claimed.bounds[i].lower == actual.bounds[i].lower) &&
                (!is_in(aggregation.maxima) || claimed.bounds[i].upper == actual.bounds[i].upper) &&
                (!is_in(aggregation.summed) ||
                 (actual.bounds[i].is_constant() && claimed.bounds[i].lower == actual.bounds[i].lower)) &&
                (!is_in(aggregation.counted) || claimed.values[i] == actual.values[i]);
  }
  const Tally constants = TallyRows(task, aggregation.constants, matcher);
  for (size_t i = 0; i < aggregation.constants.size(); ++i) {
    const ColumnBounds bounds = context.WithComputed(RowGroupZone(task)).Bounds(aggregation.constants[i]);
    are_true &=
        !bounds.is_constant() || (constants.bounds[i].is_constant() && constants.bounds[i].lower == bounds.lower);
  }
  return are_true;
}

void CheckSyntheticRows(ScanRequest request, const Aggregation& aggregation, const ScanEnvironment& environment) {
  request.output = SynthesizedColumns(request, aggregation);
  std::erase_if(request.output, [&](size_t column) { return !request.columns[column].type.is_ordered(); });
  ScanContext context(request, environment);
  RowMatcher matcher(context);
  FileOpener opener(context, CountOrOpen);
  for (size_t file = 0; file < context.table.file_count(); ++file) {
    for (const RowGroupTask& task : opener.Prune(file, matcher).tasks) {
      NamingFile(task.file->path(), [&] {
        if (task.totalled) {
          if (!context.scan_index()->HasTrueTotals(task)) {
            Fail(context.table, file,
                 "the index's totals of row group " + std::to_string(task.row_group) + " are not its rows'");
          }
        } else if (const auto synthetic_rows = TrySyntheticRows(task);
                   synthetic_rows && !AreSyntheticRowsTrue(*synthetic_rows, aggregation, matcher)) {
          Fail(context.table, file,
               "the bounds or counts of row group " + std::to_string(task.row_group) + " are not its rows'");
        }
      });
    }
  }
}

/// The rows that a scan passes over must be as many as it says, and all within the offset.
void CheckOffset(ScanRequest request, uint64_t offset, const ScanEnvironment& environment) {
  const std::vector<size_t> keys = request.top_n ? request.top_n->columns : std::vector<size_t>();
  const SortOrder order = request.top_n ? request.top_n->order : SortOrder();
  const auto list = [&](const ScanRequest& asked) {
    std::vector<Row> rows;
    ForEachRow(asked, keys, environment, [&](const Row& row) { rows.push_back(row); });
    std::ranges::stable_sort(rows, [&](const Row& a, const Row& b) { return order.Better(a.keys, b.keys); });
    return rows;
  };
  const auto passed = std::make_shared<std::atomic<uint64_t>>();
  request.offset = {.rows = offset, .passed = passed};
  const std::vector<Row> left = list(request);
  request.offset.reset();
  const std::vector<Row> all = list(request);
  const uint64_t count = request.top_n ? request.top_n->count : TopN::kAllRows;
  for (uint64_t rank = offset; rank < std::min<uint64_t>(count, all.size()); ++rank) {
    const Row* found = rank - *passed < left.size() ? &left[rank - *passed] : nullptr;
    const Row& row = all[rank];
    if (found == nullptr ||
        (keys.empty() ? found->file != row.file || found->number != row.number : found->keys != row.keys)) {
      Fail(environment.table, row.file,
           "row " + std::to_string(row.number) + " is not where the OFFSET takes it to be");
    }
  }
}

/// Returns the filters in a form that passes the same rows in every run. No hint can be paused, and a join filter is
/// reduced to its ranges, which are the only part of it that is judged by statistics.
std::vector<Filter> MakeRepeatable(const ScanRequest& request) {
  std::vector<Filter> filters;
  for (const Filter& filter : request.filters) {
    if (!filter.join) {
      filters.emplace_back(filter).is_hint = false;
      continue;
    }
    filter.predicate.ForEachTest([&](const ColumnTest& test) {
      if (const ScanColumn& column = request.columns[test.column]; column.type.is_ordered() && !column.is_computed()) {
        filters.push_back({.predicate = Predicate(test), .columns = {test.column}});
      }
    });
  }
  return filters;
}

}  // namespace

void VerifyScan(ScanRequest request, const ScanEnvironment& environment) {
  environment.table.ListAllFiles(nullptr);
  request.filters = MakeRepeatable(request);
  ScanCounters unreported;
  const ScanEnvironment aside{.table = environment.table,
                              .host = environment.host,
                              .metadata = environment.metadata,
                              .counters = unreported,
                              .index = environment.index,
                              .index_store = environment.index_store};
  const std::vector<Feedback> extremes = std::exchange(request.extremes, {});
  const auto offset = std::exchange(request.offset, std::nullopt);
  const auto conditional = std::exchange(request.conditional, std::nullopt);
  RowCheck(request, aside).Run();
  if (offset) {
    CheckOffset(request, offset->rows, aside);
  }
  if (conditional) {  // As a filter, the same condition skips the rows whose values were left out.
    ScanRequest by_condition = request;
    by_condition.filters.push_back(conditional->filter);
    RowCheck(by_condition, aside).Run();
  }
  for (const Feedback& extreme : extremes) {  // As feedback, the same bounds skip the rows whose values were left out.
    ScanRequest by_extreme = request;
    by_extreme.feedback = {extreme};
    RowCheck(by_extreme, aside).Run();
  }
  if (request.aggregation) {
    CheckSyntheticRows(request, *request.aggregation, aside);
  }
}

}  // namespace winnow
