#include "scan/read/row_matcher.hpp"

#include <algorithm>
#include <exception>
#include <tuple>
#include <utility>

#include "filter/text/text_search.hpp"
#include "scan/aggregate/min_max_column.hpp"
#include "scan/read/join_filter.hpp"

namespace winnow {
namespace {

/// Returns a test that some element of a list or map passes in each row that passes the filter.
std::optional<ValueFilter> FindTestOfElements(const ScanRequest& request, const Filter& filter) {
  std::optional<ValueFilter> found;
  filter.predicate.ForEachTest([&](const ColumnTest& test) {
    const ScanColumn& column = request.columns[test.column];
    if (!found && column.is_part() && column.part.kind == parquet::ColumnPart::Kind::kElement) {
      if (const ColumnTest implied = filter.predicate.ImpliedFor(test.column); !implied.null_passes) {
        found.emplace(implied, StorageOf(column.type));
      }
    }
  });
  return found;
}

/// A host compares a row with each entry of a list in turn, so it only computes the value, and a kernel looks that up.
/// A scan with `Feedback` is left out, as its computed columns hide errors that a filter must raise.
const ValueFilter* CompileListOnExpression(const ScanContext& context, const Filter& filter) {
  constexpr size_t kLongestListForHost = 4;
  const ColumnTest* test = filter.predicate.test();
  const bool is_list = test != nullptr && context.request().columns[test->column].is_computed() && !filter.search &&
                       test->values.flips().size() > 2 * kLongestListForHost;
  return is_list && context.request().feedback.empty() ? context.Compiled(*test) : nullptr;
}

}  // namespace

RowMatcher::RowMatcher(ScanContext& context)
    : context_(context), steps_(context.request().filters.size()), computers_(context.request().columns.size()) {
  for (size_t i = 0; i < steps_.size(); ++i) {
    steps_[i].filter = i;
    if (const ColumnTest* test = context.request().KernelTest(FilterOf(steps_[i]))) {
      steps_[i].compiled = context.Compiled(*test);
    } else if (FilterOf(steps_[i]).join) {
      steps_[i].join_keys.resize(FilterOf(steps_[i]).columns.size());
    } else {
      steps_[i].needs_host = !FilterOf(steps_[i]).drops_deleted_rows;
      steps_[i].compiled = CompileListOnExpression(context, FilterOf(steps_[i]));
      if (context.Uses(Rule::kElementFilter)) {
        steps_[i].of_elements = FindTestOfElements(context.request(), FilterOf(steps_[i]));
      }
    }
    order_.push_back(&steps_[i]);
  }
}

void RowMatcher::Prepare(const RowGroupReader& reader) {
  // Costs are rough, and in bytes decoded per row. A host's hint is one probe, but its other filters can be any
  // expression.
  constexpr double kMinCostPerRow = 0.25;
  constexpr double kCostOfHostFilter = 4;
  const RowGroupTask& task = reader.task();
  for (Step& step : steps_) {
    double cost = step.needs_host && !FilterOf(step).is_hint ? kCostOfHostFilter : kMinCostPerRow;
    for (const size_t column : FilterOf(step).columns) {
      const parquet::ColumnChunk* chunk = task.Chunk(column);
      cost += chunk == nullptr ? 0 : static_cast<double>(chunk->range.size) / task.rows();
    }
    step.cost_per_dropped_row = cost * step.rows_in / (step.rows_in - step.rows_out);
  }
  std::ranges::sort(order_, {}, [&](const Step* step) {
    const bool may_throw = FilterOf(*step).may_throw;
    // Finding deleted rows may take a merge, which is spared if no row passes the kernels.
    return std::tuple(may_throw, step->needs_host, FilterOf(*step).drops_deleted_rows,
                      may_throw ? 0 : step->cost_per_dropped_row, step->filter);
  });
}

RowSet RowMatcher::Match(RowGroupReader& reader, RowRange batch, const SatisfiedFilters& satisfied,
                         const Boundary* boundary, std::span<const size_t> key_columns) {
  const auto is_computed = [&](size_t column) { return context_.request().columns[column].is_computed(); };
  size_t plain_keys = std::ranges::find_if(key_columns, is_computed) - key_columns.begin();
  bool is_cut = boundary == nullptr;
  RowSet rows = RowSet::Run(batch);
  if (!context_.Uses(Rule::kLateDecoding)) {
    reader.LoadOutputPages(rows);
  }
  if (satisfied.count() > 0) {
    context_.counters.By(Rule::kProvenFilter).rows += rows.size();
  }
  for (Step* step : order_) {
    // The boundary goes between the kernels, which are cheap, and the host's filters, which may be costly. A computed
    // key has to wait until after those, as they may drop the rows on which it would fail.
    if (step->needs_host && !is_cut && plain_keys > 0 && !rows.empty()) {
      rows = SelectWithinBoundary(reader, rows, *boundary, key_columns.first(plain_keys), boundary->keeps_ties);
      is_cut = std::exchange(plain_keys, 0) == key_columns.size();
    }
    if (!rows.empty() && !satisfied.Has(step->filter)) {
      rows = Run(*step, reader, rows);
    }
  }
  if (!is_cut && !rows.empty()) {
    rows = SelectWithinBoundary(reader, rows, *boundary, key_columns, boundary->keeps_ties);
  }
  if (rows.size() < batch.size() && context_.Uses(Rule::kLateDecoding)) {
    context_.counters.By(Rule::kLateDecoding).rows += batch.size() - rows.size();
  }
  return rows;
}

RowSet RowMatcher::SelectWithinBoundary(RowGroupReader& reader, RowSet rows, const Boundary& boundary,
                                        std::span<const size_t> key_columns, bool or_equal) {
  uint32_t* kept = NextBuffer();
  const KeyReader read = KeysOf(reader, key_columns);
  return RowSet::Ascending({kept, boundary.filter.Select(rows, key_columns.size(), or_equal, read, values_, kept)});
}

void RowMatcher::Read(RowGroupReader& reader, size_t column, RowSet rows, ColumnWriter& out) {
  const ScanColumn& wanted = context_.request().columns[column];
  if (!wanted.is_computed()) {
    reader.Read(column, rows, out);
    return;
  }
  if (!computers_[column]) {
    computers_[column] = context_.host.MakeExpression(wanted.host_id);
  }
  Read(reader, wanted.inputs, rows, computers_[column]->NewInput());
  computers_[column]->Evaluate(reader.task().file->index(), rows.size(), out);
}

void RowMatcher::Read(RowGroupReader& reader, std::span<const size_t> columns, RowSet rows, RowSink& sink) {
  for (size_t position = 0; position < columns.size(); ++position) {
    if (ColumnWriter* out = sink.Writer(position)) {
      Read(reader, columns[position], rows, *out);
    }
  }
}

void RowMatcher::ReadOutput(RowGroupReader& reader, RowSet rows, RowSink& sink) {
  const ScanRequest& request = context_.request();
  reader.ExpectOutput();
  if (reader.task().shows_only_groups) {
    context_.counters.By(Rule::kConditionalAggregates).rows += rows.size();
  }
  for (size_t position = 0; position < request.output.size(); ++position) {
    ColumnWriter* out = sink.Writer(position);
    if (out != nullptr && reader.task().Omits(request.output[position])) {
      WriteNulls(request.columns[request.output[position]].type, rows.size(), *out);
    } else if (out != nullptr && request.IsOnlyForExtremes(request.output[position])) {
      ReadForExtremes(reader, request.output[position], rows, values_, *out);
    } else if (out != nullptr) {
      Read(reader, request.output[position], rows, *out);
    }
  }
}

KeyReader RowMatcher::KeysOf(RowGroupReader& reader, std::span<const size_t> key_columns) {
  return [=, this, &reader](size_t key, RowSet rows, ColumnBatch& out) { Read(reader, key_columns[key], rows, out); };
}

RowSet RowMatcher::Run(Step& step, RowGroupReader& reader, RowSet rows) {
  const Filter& filter = FilterOf(step);
  if (filter.is_hint && (step.throttle.Skips(rows.size()) || (filter.join && !filter.join->tests_rows))) {
    if (filter.join) {
      filter.join->counters->rows_untested += rows.size();
    }
    return rows;
  }
  const RowSet kept = Test(step, reader, rows);
  step.rows_in += static_cast<double>(rows.size());
  step.rows_out += static_cast<double>(kept.size());
  step.throttle.Note(rows.size(), kept.size());
  if (filter.join) {
    filter.join->counters->rows_tested += rows.size();
    filter.join->counters->rows_removed += rows.size() - kept.size();
    context_.counters.By(Rule::kJoinFilter).rows += rows.size() - kept.size();
  }
  return kept;
}

RowSet RowMatcher::Test(Step& step, RowGroupReader& reader, RowSet rows) {
  if (FilterOf(step).drops_deleted_rows) {
    return DropDeletedRows(reader.task(), rows);
  }
  if (step.compiled == nullptr) {
    return step.needs_host ? RunOnHost(step, reader, rows) : RunJoinFilter(step, reader, rows);
  }
  const size_t column = step.compiled->column();
  if (!step.needs_host && reader.Flat(column) != nullptr && context_.Uses(Rule::kDictionaryCodes)) {
    reader.Flat(column)->pages().chunk().rows_searched += rows.size();
    return RunOnLeaf(*step.compiled, column, reader, rows);
  }
  Read(reader, column, rows, values_);
  uint32_t* kept = NextBuffer();
  return RowSet::Ascending({kept, step.compiled->Select(values_, rows, kept)});
}

RowSet RowMatcher::RunOnLeaf(const ValueTest& test, size_t column, RowGroupReader& reader, RowSet rows) {
  reader.Expect(column, rows);
  uint32_t* kept = NextBuffer();
  uint64_t tested_by_code = 0;
  const size_t count = reader.Flat(column)->Select(rows, test, kept, tested_by_code);
  if (tested_by_code > 0) {
    context_.counters.By(Rule::kDictionaryCodes).rows += tested_by_code;
  }
  return RowSet::Ascending({kept, count});
}

/// A join filter searches the dictionary only here, so that the search stops too while the filter is paused.
RowSet RowMatcher::RunJoinFilter(Step& step, RowGroupReader& reader, RowSet rows) {
  const std::vector<size_t>& keys = FilterOf(step).columns;
  const RuntimeProbe& probe = FilterOf(step).join->probe;
  const bool is_list = context_.request().columns[keys[0]].type.id == TypeId::kList;
  parquet::ColumnReader* elements = is_list ? reader.Stored(keys[0]).FindLeaf(std::array{size_t{0}}) : nullptr;
  if (is_list) {
    // A file that lacks the column has no elements.
    return elements == nullptr ? RowSet() : RunOnElements(probe, keys[0], *elements, reader, rows);
  }
  parquet::LeafReader* leaf = reader.Flat(keys[0]);
  if (keys.size() == 1 && leaf != nullptr && context_.Uses(Rule::kDictionary)) {
    const Verdict of_values = leaf->JudgeDictionary(probe);
    const bool may_have_nulls = reader.task().Bounds(keys[0]).Proven().may_have_nulls;
    if (of_values == Verdict::kNone && !(may_have_nulls && probe.null_passes())) {
      return {};
    }
    if (of_values == Verdict::kAll && (!may_have_nulls || probe.null_passes())) {
      return rows;
    }
  }
  if (keys.size() == 1 && leaf != nullptr && context_.Uses(Rule::kDictionaryCodes)) {
    return RunOnLeaf(probe, keys[0], reader, rows);
  }
  uint32_t* kept = NextBuffer();
  for (size_t i = 0; i < keys.size(); ++i) {
    Read(reader, keys[i], rows, step.join_keys[i]);
  }
  return RowSet::Ascending({kept, probe.Select(step.join_keys, rows, kept)});
}

RowSet RowMatcher::DropDeletedRows(const RowGroupTask& task, RowSet rows) {
  const uint64_t* deleted_mask = task.file->DeletedRows().data();
  const auto first_row = static_cast<size_t>(task.file->footer().row_groups()[task.row_group].first_row);
  uint32_t* kept = NextBuffer();
  size_t count = 0;
  rows.ForEach([&](size_t /*i*/, size_t row) {
    kept[count] = static_cast<uint32_t>(row);
    count += static_cast<size_t>(!GetBit(deleted_mask, first_row + row));
  });
  return RowSet::Ascending({kept, count});
}

HostExpression& RowMatcher::HostFilterOf(Step& step) {
  if (!step.host) {
    step.host = context_.host.MakeExpression(FilterOf(step).host_id);
  }
  return *step.host;
}

RowSet RowMatcher::RunOnElements(const ValueTest& test, size_t column, parquet::ColumnReader& leaf,
                                 RowGroupReader& reader, RowSet rows) {
  if (context_.Uses(Rule::kDictionary) && leaf.flat()->JudgeDictionary(test) == Verdict::kNone) {
    return {};
  }
  reader.Expect(column, rows);
  uint32_t* kept = NextBuffer();
  return RowSet::Ascending({kept, leaf.SelectByElements(rows, test, kept)});
}

RowSet RowMatcher::Narrow(Step& step, RowGroupReader& reader, RowSet rows) {
  const Filter& filter = FilterOf(step);
  const bool searches = filter.search && context_.Uses(Rule::kTextSearch);
  if ((!searches && !step.of_elements) || step.narrowing_throttle.Skips(rows.size())) {
    return rows;
  }
  RowSet kept = rows;
  if (step.of_elements) {
    const ScanColumn& part = context_.request().columns[step.of_elements->column()];
    if (parquet::ColumnReader* leaf = reader.Stored(part.inputs[0]).FindLeaf(part.part.children)) {
      kept = RunOnElements(*step.of_elements, part.inputs[0], *leaf, reader, rows);
    }
  } else if (parquet::LeafReader* leaf = reader.Flat(filter.searched_column)) {
    const bool is_absent = context_.Uses(Rule::kDictionary) && leaf->JudgeDictionary(*filter.search) == Verdict::kNone;
    kept = is_absent ? RowSet() : RunOnLeaf(*filter.search, filter.searched_column, reader, rows);
  }
  step.narrowing_throttle.Note(rows.size(), kept.size());
  context_.counters.By(step.of_elements ? Rule::kElementFilter : Rule::kTextSearch).rows += rows.size() - kept.size();
  return kept;
}

RowSet RowMatcher::RunOnHost(Step& step, RowGroupReader& reader, RowSet rows) {
  const Filter& filter = FilterOf(step);
  if (!filter.search_for_failures || !context_.Uses(Rule::kTextSearch) ||
      reader.Flat(filter.searched_column) == nullptr || step.narrowing_throttle.Skips(rows.size())) {
    return AskHost(step, reader, Narrow(step, reader, rows));
  }
  const RowSet spanned = RowSet::Run(rows.front(), rows.back() + 1 - rows.front());
  BatchMask passing{};
  const auto flip = [&](size_t /*i*/, size_t row) {
    const size_t bit = row - spanned.front();
    passing[bit / 64] ^= uint64_t{1} << (bit % 64);
  };
  rows.ForEach(flip);
  const RowSet doubted = RunOnLeaf(*filter.search_for_failures, filter.searched_column, reader, rows);
  step.narrowing_throttle.Note(rows.size(), doubted.size());
  context_.counters.By(Rule::kTextSearch).rows += rows.size() - doubted.size();
  doubted.ForEach(flip);
  AskHost(step, reader, doubted).ForEach(flip);
  uint32_t* kept = NextBuffer();
  return RowSet::Ascending({kept, ActiveKernels().select(passing.data(), spanned, kept)});
}

RowSet RowMatcher::AskHost(Step& step, RowGroupReader& reader, RowSet rows) {
  if (rows.empty()) {
    return rows;
  }
  HostExpression& filter = HostFilterOf(step);
  Read(reader, FilterOf(step).columns, rows, filter.NewInput());
  uint32_t* kept = NextBuffer();
  const size_t count = filter.Select(reader.task().file->index(), rows.size(), kept);
  std::transform(kept, kept + count, kept, [&](uint32_t position) { return rows[position]; });
  return RowSet::Ascending({kept, count});
}

Verdict RowMatcher::JudgeByOneRow(size_t filter, size_t file) {
  Step& step = steps_[filter];
  if (const auto& join = FilterOf(step).join) {
    for (size_t i = 0; i < step.join_keys.size(); ++i) {
      const size_t column = FilterOf(step).columns[i];
      WriteConstant(context_.request().columns[column].type, context_.table.Constant(file, column), 1,
                    step.join_keys[i]);
    }
    return join->probe.Select(step.join_keys, RowSet::Run(0, 1), NextBuffer()) == 1 ? Verdict::kAll : Verdict::kNone;
  }
  HostExpression& host = HostFilterOf(step);
  host.NewInput();
  try {
    return host.Select(file, 1, NextBuffer()) == 1 ? Verdict::kAll : Verdict::kNone;
  } catch (const std::exception&) {
    return Verdict::kSome;  // The error is raised again if a row reaches this filter.
  }
}

}  // namespace winnow
