#include "scan/aggregate/synthetic_rows.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "scan/index/totalled_rows.hpp"

namespace winnow {
namespace {

/// A made-up column with the same min, max and NULL count as a stored one, as far as the aggregation asks for them. Row
/// 0 holds `first`, the other rows below `values` hold `others`, and the rest are NULL.
struct SyntheticColumn {
  Cell first;
  Cell others;
  uint32_t values = 0;  ///< How many rows aren't NULL.

  Cell At(uint32_t row) const {
    if (row >= values) {
      return std::nullopt;
    }
    return row == 0 ? first : others;
  }
};

std::optional<uint32_t> CountValues(const RowGroupTask& task, const ColumnBounds& bounds,
                                    const parquet::ChunkSummary* chunk) {
  if (!bounds.may_have_nulls) {
    return task.rows();
  }
  // The bounds say that some row has a value, so a count that makes every row NULL is not believed.
  const bool is_counted = chunk != nullptr && chunk->null_count && *chunk->null_count < task.rows();
  return is_counted ? std::optional(task.rows() - *chunk->null_count) : std::nullopt;
}

/// Returns one of the bounds if some row has just that value. A float bound doesn't tell which of the two zeros it has.
Cell KeepIfExact(const ColumnType& type, const ColumnBounds& bounds, const Cell& bound, bool is_exact) {
  return (is_exact || bounds.lower == bounds.upper) && !(type.is_float() && bound == Cell(Int128{0})) ? bound : Cell();
}

std::optional<SyntheticColumn> SynthesizeColumn(const RowGroupTask& task, const Aggregation& aggregation,
                                                size_t column) {
  const ScanRequest& request = task.file->context().request();
  const ColumnType& type = request.columns[column].type;
  if (request.columns[column].is_file_constant()) {
    const Cell value = task.file->context().table.Constant(task.file->index(), column);
    return SyntheticColumn{.first = value, .others = value, .values = task.rows()};
  }
  const parquet::ColumnChunk* stored = task.Chunk(column);
  const parquet::ChunkSummary* chunk = stored == nullptr ? nullptr : &task.file->SummaryOf(*stored);
  const ColumnBounds bounds = request.columns[column].source == ScanColumn::Source::kStored
                                  ? task.file->StoredBounds(task.row_group, column)
                                  : task.Bounds(column);
  // Some writers leave the NULLs of a struct out of the counts of its fields.
  if (bounds.is_doubtful || (!request.columns[column].fields.empty() && IsColumnIn(aggregation.counted, column))) {
    return std::nullopt;
  }
  if (!bounds.may_have_values) {
    return SyntheticColumn{};
  }
  const auto values = IsColumnIn(aggregation.counted, column) ? CountValues(task, bounds, chunk) : task.rows();
  const Cell lower = KeepIfExact(type, bounds, bounds.lower, chunk == nullptr || chunk->is_lower_exact);
  const Cell upper = bounds.may_have_nans
                         ? Cell()
                         : KeepIfExact(type, bounds, bounds.upper, chunk == nullptr || chunk->is_upper_exact);

  const bool wants_upper = IsColumnIn(aggregation.maxima, column);
  const bool wants_lower = IsColumnIn(aggregation.minima, column) || IsColumnIn(aggregation.summed, column) ||
                           request.Feeds(column, aggregation.constants);
  if (!values || (wants_lower && !lower) || (wants_upper && !upper)) {
    return std::nullopt;
  }
  if (!wants_lower && !wants_upper) {
    return SyntheticColumn{.first = AnyValueOf(type), .others = AnyValueOf(type), .values = *values};
  }
  SyntheticColumn synthetic{
      .first = wants_lower ? lower : upper, .others = wants_upper ? upper : lower, .values = *values};
  // A single value can't be both a min and a different max.
  return *values > 1 || synthetic.first == synthetic.others ? std::optional(std::move(synthetic)) : std::nullopt;
}

/// The made-up columns, by their numbers in the scan. Any other output is NULL, apart from the structs around these.
using SyntheticColumns = std::map<size_t, SyntheticColumn>;

/// Delivers one row for each stretch of the row group in which no synthetic column changes its value.
class SyntheticRowCursor final : public Cursor {
 public:
  SyntheticRowCursor(RowGroupTask task, SyntheticColumns columns)
      : task_(std::move(task)), columns_(std::move(columns)) {}

  const RowGroupTask& task() const override { return task_; }
  bool is_done() const override { return is_done_; }

  size_t Next(RowMatcher& /*matcher*/, RowSink& sink) override {
    std::set<uint32_t> starts{0};
    for (const auto& [number, column] : columns_) {
      starts.insert({column.first != column.others ? 1U : 0U, column.values});
    }
    starts.erase(task_.rows());
    const ScanRequest& request = task_.file->context().request();
    for (size_t i = 0; i < request.output.size(); ++i) {
      if (ColumnWriter* out = sink.Writer(i)) {
        const ScanColumn& column = request.columns[request.output[i]];
        Write(column, column.type, column.fields, starts, *out);
      }
    }
    std::vector<uint32_t> weights(std::next(starts.begin()), starts.end());
    weights.push_back(task_.rows());
    std::adjacent_difference(weights.begin(), weights.end(), weights.begin());
    WriteWeights(weights, sink);
    is_done_ = true;
    return weights.size();
  }

 private:
  /// Writes the part of an output column that `fields` leads to.
  void Write(const ScanColumn& whole, const ColumnType& type, std::vector<std::string> fields,
             const std::set<uint32_t>& rows, ColumnWriter& out) const {
    const std::vector<ScanColumn>& all = task_.file->context().request().columns;
    const auto found = std::ranges::find_if(columns_, [&](const auto& entry) {
      const ScanColumn& column = all[entry.first];
      return fields.empty() ? &column == &whole : column.name == whole.name && column.fields == fields;
    });
    if (found != columns_.end() && type.is_ordered()) {
      std::vector<Cell> cells(rows.size());
      std::ranges::transform(rows, cells.begin(), [&](uint32_t row) { return found->second.At(row); });
      WriteCells(StorageOf(type), cells, out);
    } else if (type.id == TypeId::kStruct && !task_.shows_only_groups) {
      out.Start(rows.size());
      fields.emplace_back();
      for (size_t i = 0; i < type.children.size(); ++i) {
        fields.back() = type.child_names[i];
        Write(whole, type.children[i], fields, rows, out.Child(i));
      }
    } else {
      WriteNulls(type, rows.size(), out);
    }
  }

  RowGroupTask task_;
  SyntheticColumns columns_;
  bool is_done_ = false;
};

/// Returns the synthetic columns of an aggregation, or nothing if the row group has to be read.
std::optional<SyntheticColumns> SynthesizeColumns(const RowGroupTask& task, const Aggregation& aggregation) {
  const ScanContext& context = task.file->context();
  const ScanRequest& request = context.request();
  const RowGroupZone zone(task);
  const auto is_constant = [&](size_t column) {
    return request.columns[column].is_file_constant() || context.WithComputed(zone).Bounds(column).is_constant();
  };
  // A host may multiply a value by its weight in 64 bits.
  const auto is_small_constant = [&](size_t column) {
    const Cell value = request.columns[column].type.is_float() ? Cell() : task.Bounds(column).lower;
    const Int128 most = std::numeric_limits<int64_t>::max() / task.rows();
    return is_constant(column) && (!value || (*value >= Scalar(-most) && *value <= Scalar(most)));
  };
  if (!std::ranges::all_of(aggregation.summed, is_small_constant) ||
      !std::ranges::all_of(aggregation.constants, is_constant)) {
    return std::nullopt;
  }
  SyntheticColumns columns;
  for (const size_t column : SynthesizedColumns(request, aggregation)) {
    if (task.Omits(column)) {
      continue;
    }
    const bool can_be_made = request.columns[column].type.is_ordered() || request.columns[column].is_file_constant();
    const bool is_field = !request.columns[column].fields.empty();
    auto synthetic = can_be_made && !(is_field && task.shows_only_groups) ? SynthesizeColumn(task, aggregation, column)
                                                                          : std::nullopt;
    if (!synthetic) {
      return std::nullopt;
    }
    columns.emplace(column, std::move(*synthetic));
  }
  // Each column can add one row, and all must fit in one batch.
  return columns.size() + 2 <= kBatchRows ? std::optional(std::move(columns)) : std::nullopt;
}

std::optional<SyntheticColumns> SynthesizeColumns(const RowGroupTask& task) {
  const ScanContext& context = task.file->context();
  const ScanRequest& request = context.request();
  if (!context.IsOnlyHintsOpen(task.satisfied)) {
    return std::nullopt;
  }
  if (task.shows_only_groups && request.conditional) {
    return SynthesizeColumns(task,
                             {.constants = request.conditional->groups, .minima = {}, .maxima = {}, .counted = {}});
  }
  return request.aggregation && context.Uses(Rule::kMetadataAggregates) ? SynthesizeColumns(task, *request.aggregation)
                                                                        : std::nullopt;
}

}  // namespace

void WriteWeights(std::span<const uint32_t> weights, RowSink& sink) {
  if (ColumnWriter* out = sink.Weights()) {
    out->Start(weights.size());
    std::ranges::copy(weights, reinterpret_cast<int64_t*>(out->Values()));
  }
}

std::vector<size_t> SynthesizedColumns(const ScanRequest& request, const Aggregation& aggregation) {
  std::vector<size_t> columns;
  for (size_t column = 0; column < request.columns.size(); ++column) {
    const ScanColumn& each = request.columns[column];
    const bool is_asked_for = request.Feeds(column, aggregation.constants) || IsColumnIn(aggregation.minima, column) ||
                              IsColumnIn(aggregation.maxima, column) || IsColumnIn(aggregation.counted, column) ||
                              IsColumnIn(aggregation.summed, column);
    const bool is_output = IsColumnIn(request.output, column);
    if (is_output ? each.type.id != TypeId::kStruct || is_asked_for : !each.fields.empty() && is_asked_for) {
      columns.push_back(column);
    }
  }
  return columns;
}

bool HasSyntheticRows(const RowGroupTask& task) { return task.totalled || SynthesizeColumns(task); }

std::unique_ptr<Cursor> TrySyntheticRows(const RowGroupTask& task) {
  if (task.totalled) {
    task.file->CountAsSkipped(task.row_group, Rule::kIndexTotals);
    return MakeTotalledRowCursor(task);
  }
  auto columns = SynthesizeColumns(task);
  if (!columns) {
    return nullptr;
  }
  task.file->CountAsSkipped(task.row_group,
                            task.shows_only_groups ? Rule::kConditionalAggregates : Rule::kMetadataAggregates);
  return std::make_unique<SyntheticRowCursor>(task, std::move(*columns));
}

}  // namespace winnow
