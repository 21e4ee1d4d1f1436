#include "scan/row_matcher.hpp"

#include <algorithm>
#include <exception>
#include <tuple>
#include <utility>

namespace winnow {

RowMatcher::RowMatcher(ScanContext& context) : context_(context), steps_(context.request().filters.size()) {
  for (size_t i = 0; i < steps_.size(); ++i) {
    steps_[i].filter = i;
    if (const ColumnTest* test = FilterOf(steps_[i]).predicate.test()) {
      steps_[i].compiled = &context.Compiled(*test);
    }
    order_.push_back(&steps_[i]);
  }
}

void RowMatcher::Prepare(const RowGroupReader& reader) {
  constexpr double kLeastCostPerRow = 0.25;  // In bytes decoded.
  const RowGroupTask& task = reader.task();
  for (Step& step : steps_) {
    double cost = kLeastCostPerRow;
    for (const size_t column : FilterOf(step).columns) {
      const parquet::ColumnChunk* chunk = task.file->Chunk(task.row_group, column);
      cost += chunk == nullptr ? 0 : static_cast<double>(chunk->range.size) / task.rows();
    }
    step.cost_per_dropped_row = cost * step.rows_in / (step.rows_in - step.rows_out);
  }
  std::ranges::sort(order_, {}, [&](const Step* step) {
    const bool may_throw = FilterOf(*step).may_throw;
    return std::tuple(may_throw, step->compiled == nullptr, may_throw ? 0 : step->cost_per_dropped_row, step->filter);
  });
}

RowSet RowMatcher::Match(RowGroupReader& reader, RowRange batch, const Proofs& proofs, const ValueFilter* cutoff) {
  RowSet rows = RowSet::Run(batch);
  if (!context_.Uses(Rule::kLateDecoding)) {
    reader.LoadOutputPages(rows);
  }
  if (proofs.count() > 0) {
    context_.counters.By(Rule::kProvenFilter).rows += rows.size();
  }
  for (Step* step : order_) {
    // The cutoff goes between the kernels, which are cheap, and the host's filters, which may be dear.
    if (step->compiled == nullptr && cutoff != nullptr && !rows.empty()) {
      rows = Apply(reader, rows, *std::exchange(cutoff, nullptr));
    }
    if (!rows.empty() && !proofs.Has(step->filter)) {
      step->rows_in += static_cast<double>(rows.size());
      rows = Run(*step, reader, rows);
      step->rows_out += static_cast<double>(rows.size());
    }
  }
  if (cutoff != nullptr && !rows.empty()) {
    rows = Apply(reader, rows, *cutoff);
  }
  if (rows.size() < batch.size() && context_.Uses(Rule::kLateDecoding)) {
    context_.counters.By(Rule::kLateDecoding).rows += batch.size() - rows.size();
  }
  return rows;
}

RowSet RowMatcher::Apply(RowGroupReader& reader, RowSet rows, const ValueFilter& filter) {
  reader.Read(filter.column(), rows, values_);
  uint32_t* kept = NextBuffer();
  return RowSet::Ascending({kept, filter.Select(values_, rows, kept)});
}

RowSet RowMatcher::Run(Step& step, RowGroupReader& reader, RowSet rows) {
  if (step.compiled == nullptr) {
    return RunOnHost(step, reader, rows);
  }
  const size_t column = step.compiled->column();
  parquet::LeafReader* leaf = reader.Flat(column);
  if (leaf == nullptr || !context_.Uses(Rule::kDictionaryCodes)) {
    return Apply(reader, rows, *step.compiled);
  }
  reader.Expect(column, rows);
  uint32_t* kept = NextBuffer();
  uint64_t tested_by_code = 0;
  const size_t count = leaf->Select(rows, *step.compiled, kept, tested_by_code);
  if (tested_by_code > 0) {
    context_.counters.By(Rule::kDictionaryCodes).rows += tested_by_code;
  }
  return RowSet::Ascending({kept, count});
}

HostFilter& RowMatcher::HostFilterOf(Step& step) {
  if (!step.host) {
    step.host = context_.host.MakeFilter(FilterOf(step).host_id);
  }
  return *step.host;
}

RowSet RowMatcher::RunOnHost(Step& step, RowGroupReader& reader, RowSet rows) {
  HostFilter& filter = HostFilterOf(step);
  reader.Read(FilterOf(step).columns, rows, filter.NewInput());
  uint32_t* kept = NextBuffer();
  const size_t count = filter.Select(reader.task().file->index(), rows.size(), kept);
  std::transform(kept, kept + count, kept, [&](uint32_t position) { return rows[position]; });
  return RowSet::Ascending({kept, count});
}

Verdict RowMatcher::JudgeByOneRow(size_t filter, size_t file) {
  HostFilter& host = HostFilterOf(steps_[filter]);
  host.NewInput();
  try {
    return host.Select(file, 1, NextBuffer()) == 1 ? Verdict::kAll : Verdict::kNone;
  } catch (const std::exception&) {
    return Verdict::kSome;  // It is raised again if a row gets that far.
  }
}

}  // namespace winnow
