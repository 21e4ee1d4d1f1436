#include "scan/index/totalled_rows.hpp"

#include <algorithm>
#include <map>

#include "encoding/utf8.hpp"
#include "scan/aggregate/group_totals.hpp"
#include "scan/aggregate/synthetic_rows.hpp"

namespace winnow {

struct TotalledRows {
  /// A column has either numbers, or a position in `values` for each row.
  struct Column {
    size_t column = 0;
    std::vector<ValueRun> numbers = {};
    std::vector<Cell> values = {};
    std::vector<uint32_t> codes = {};
  };

  std::vector<Column> columns;
  std::vector<uint32_t> weights;
};

namespace {

using index::Total;
using index::Totals;

template <class T>
void AddTotal(const Total<T>& more, Total<T>& total) {
  total = {.nulls = total.nulls + more.nulls,
           .min = std::min(total.min, more.min),
           .max = std::max(total.max, more.max),
           .sum = total.sum + more.sum};
}

class TotalledRowsMaker {
 public:
  TotalledRowsMaker(const RowGroupTask& task, const Aggregation& aggregation, const Totals& totals)
      : task_(task),
        context_(task.file->context()),
        request_(context_.request()),
        aggregation_(aggregation),
        totals_(totals) {}

  std::shared_ptr<const TotalledRows> Make() {
    const auto add = [&](size_t column) { return AddColumn(column); };
    if (!std::ranges::all_of(SynthesizedColumns(request_, aggregation_), add) || !FormGroups()) {
      return nullptr;
    }
    for (Measured& each : measured_) {
      each.measure->is_float ? Gather(each, each.floats) : Gather(each, each.integers);
    }
    if (!AreKeysConstant()) {
      return nullptr;
    }
    for (size_t group = 0; group < groups_.size(); ++group) {
      AddRows(group);
    }
    return std::make_shared<const TotalledRows>(std::move(rows_));
  }

 private:
  /// Those groups of the totals that pass the filters, and that the query doesn't tell apart.
  struct Group {
    uint32_t first = 0;
    uint32_t rows = 0;
  };
  struct Keyed {
    size_t position = 0;               ///< In `TotalledRows::columns`.
    const Totals::Key* key = nullptr;  ///< Null for a column that has one value in all rows.
  };
  struct Measured {
    size_t position = 0;
    const Totals::Measure* measure = nullptr;
    GroupTotals::Wanted wanted;
    // One of these has an entry for each `Group`.
    std::vector<Total<int64_t>> integers = {};
    std::vector<Total<double>> floats = {};
  };

  std::optional<size_t> LeafOf(size_t column) const {
    const bool is_flat =
        request_.columns[column].source == ScanColumn::Source::kStored && task_.Chunk(column) != nullptr;
    return is_flat ? std::optional(task_.file->plan(column).field->leaf) : std::nullopt;
  }

  const Totals::Key* KeyOf(size_t column) const {
    const auto leaf = LeafOf(column);
    return leaf ? totals_.FindKey(*leaf) : nullptr;
  }

  /// Decides where a column's values come from. Returns false if the totals don't have what is asked of it.
  bool AddColumn(size_t column) {
    const ScanColumn& scanned = request_.columns[column];
    const bool is_grouped_by = request_.Feeds(column, aggregation_.constants);
    const GroupTotals::Wanted wanted{.sum = IsColumnIn(aggregation_.summed, column),
                                     .min = IsColumnIn(aggregation_.minima, column) || is_grouped_by,
                                     .max = IsColumnIn(aggregation_.maxima, column) || is_grouped_by};
    const bool needs_values = wanted.any();
    if (scanned.is_file_constant() || !(needs_values || IsColumnIn(aggregation_.counted, column))) {
      return !wanted.sum || StorageOf(scanned.type) != Storage::kInt64;  // It may be too large to take a weight.
    }
    if (!IsColumnIn(request_.output, column) || !scanned.type.is_ordered()) {
      return false;
    }
    const auto leaf = LeafOf(column);
    const Totals::Measure* measure = leaf ? totals_.FindMeasure(*leaf) : nullptr;
    const size_t position = rows_.columns.size();
    TotalledRows::Column& made = rows_.columns.emplace_back(TotalledRows::Column{.column = column});
    if (wanted.sum && (measure == nullptr || !measure->has_sums)) {
      return false;
    }
    if (const Totals::Key* key = KeyOf(column)) {
      made.values = key->values;
      keyed_.push_back({.position = position, .key = key});
      // A query may read a blob as text. Reading the row group then raises the error.
      const auto is_valid = [](const Cell& value) { return !value || IsUtf8(std::get<std::string>(*value)); };
      const bool is_text = scanned.type.id == TypeId::kText || scanned.type.id == TypeId::kJson;
      return !is_text || std::ranges::all_of(key->values, is_valid);
    }
    // Floats that are equal as keys may be different zeros.
    if (measure != nullptr && GroupTotals::Supports(StorageOf(scanned.type)) && !(is_grouped_by && measure->is_float)) {
      measured_.push_back({.position = position, .measure = measure, .wanted = wanted});
      return true;
    }
    const ColumnBounds bounds = scanned.source == ScanColumn::Source::kStored
                                    ? task_.file->StoredBounds(task_.row_group, column).Proven()
                                    : ColumnBounds{};
    const bool is_only_counted = !needs_values && !bounds.may_have_nulls && scanned.fields.empty();
    made.values = {is_only_counted ? AnyValueOf(scanned.type) : bounds.lower};
    keyed_.push_back({.position = position});
    return is_only_counted || (bounds.is_constant() && !scanned.type.is_float());
  }

  /// Returns what is known of a column in one group of the totals.
  ColumnBounds BoundsIn(uint32_t group, size_t column) const {
    const Totals::Key* key = KeyOf(column);
    return key != nullptr ? ColumnBounds::Exactly(key->values[key->codes[group]]) : task_.Bounds(column).Proven();
  }

  Verdict JudgeFilters(uint32_t group) const {
    const FunctionZone zone([&](size_t column) { return BoundsIn(group, column); });
    Verdict verdict = Verdict::kAll;
    for (size_t i = 0; i < request_.filters.size() && verdict != Verdict::kNone; ++i) {
      if (!task_.satisfied.Has(i) && !request_.filters[i].is_hint) {
        verdict = std::min(verdict, Judge(request_.filters[i].predicate, context_.WithComputed(zone)));
      }
    }
    return verdict;
  }

  bool FormGroups() {
    const bool is_filtered = !context_.IsOnlyHintsOpen(task_.satisfied);
    const auto used = std::ranges::count_if(
        totals_.keys(), [&](const Totals::Key& key) { return std::ranges::count(keyed_, &key, &Keyed::key) > 0; });
    std::map<std::vector<uint32_t>, uint32_t> numbers;
    std::vector<uint32_t> codes(keyed_.size());
    for (uint32_t group = 0; group < totals_.rows().size(); ++group) {
      const Verdict verdict = is_filtered ? JudgeFilters(group) : Verdict::kAll;
      if (verdict == Verdict::kSome) {
        return false;
      }
      if (verdict == Verdict::kNone) {
        group_of_.emplace_back();
        continue;
      }
      auto number = static_cast<uint32_t>(groups_.size());
      if (used < std::ssize(totals_.keys())) {
        std::ranges::transform(keyed_, codes.begin(), [&](const Keyed& each) { return CodeIn(group, each); });
        number = numbers.try_emplace(codes, number).first->second;
      }
      if (number == groups_.size()) {
        groups_.push_back({.first = group});
      }
      groups_[number].rows += totals_.rows()[group];
      group_of_.emplace_back(number);
    }
    return true;
  }

  static uint32_t CodeIn(uint32_t group, const Keyed& keyed) {
    return keyed.key != nullptr ? keyed.key->codes[group] : 0;
  }

  template <class T>
  void Gather(const Measured& measured, std::vector<Total<T>>& out) const {
    out.resize(groups_.size());
    const std::vector<Total<T>> stored = totals_.Read<T>(*measured.measure);
    for (size_t group = 0; group < stored.size(); ++group) {
      if (const auto number = group_of_[group]) {
        AddTotal(stored[group], out[*number]);
      }
    }
  }

  /// A key such as the day of a time has one value in a group if it has one over the group's whole range of times.
  bool AreKeysConstant() const {
    for (const size_t key : aggregation_.constants) {
      const auto feeds = [&](const Measured& each) {
        return request_.Feeds(rows_.columns[each.position].column, {key});
      };
      for (size_t group = 0; group < groups_.size() && std::ranges::any_of(measured_, feeds); ++group) {
        const FunctionZone zone([&](size_t column) { return BoundsInMerged(group, column); });
        if (!context_.WithComputed(zone).Bounds(key).is_constant() || request_.columns[key].type.is_float()) {
          return false;
        }
      }
    }
    return true;
  }

  ColumnBounds BoundsInMerged(size_t group, size_t column) const {
    for (const Measured& each : measured_) {
      if (rows_.columns[each.position].column == column && !each.measure->is_float) {
        const Total<int64_t>& total = each.integers[group];
        return total.nulls == groups_[group].rows
                   ? ColumnBounds::Exactly(std::nullopt)
                   : ColumnBounds{
                         .lower = Int128{total.min}, .upper = Int128{total.max}, .may_have_nulls = total.nulls > 0};
      }
    }
    return BoundsIn(groups_[group].first, column);
  }

  void AddRows(size_t group) {
    const auto [first, rows] = groups_[group];
    runs_.clear();
    for (const Measured& each : measured_) {
      const auto runs_of = [&, rows = rows](const auto& total) {
        return GroupTotals::RunsOf(each.wanted, rows, total.nulls, total.sum, total.min, total.max);
      };
      runs_.push_back(each.measure->is_float ? runs_of(each.floats[group]) : runs_of(each.integers[group]));
    }
    const size_t before = rows_.weights.size();
    AlignRuns(runs_, rows, rows_.weights,
              [&](size_t i, const ValueRun& run) { rows_.columns[measured_[i].position].numbers.push_back(run); });
    for (const Keyed& each : keyed_) {
      std::vector<uint32_t>& codes = rows_.columns[each.position].codes;
      codes.insert(codes.end(), rows_.weights.size() - before, CodeIn(first, each));
    }
  }

  const RowGroupTask& task_;
  const ScanContext& context_;
  const ScanRequest& request_;
  const Aggregation& aggregation_;
  const Totals& totals_;

  std::vector<Keyed> keyed_;
  std::vector<Measured> measured_;
  std::vector<Group> groups_;
  std::vector<std::optional<uint32_t>> group_of_;  ///< For each group of the totals, its `Group` if it passes.
  std::vector<GroupTotals::Runs> runs_;
  TotalledRows rows_;
};

class TotalledRowCursor final : public Cursor {
 public:
  explicit TotalledRowCursor(RowGroupTask task) : task_(std::move(task)), rows_(*task_.totalled) {}

  const RowGroupTask& task() const override { return task_; }
  bool is_done() const override { return next_ == rows_.weights.size(); }

  size_t Next(RowMatcher& /*matcher*/, RowSink& sink) override {
    const size_t count = std::min(kBatchRows, rows_.weights.size() - next_);
    if (count == 0) {
      return 0;
    }
    const std::vector<size_t>& output = task_.file->context().request().output;
    for (size_t position = 0; position < output.size(); ++position) {
      if (ColumnWriter* out = sink.Writer(position)) {
        Write(output[position], count, *out);
      }
    }
    WriteWeights(std::span(rows_.weights).subspan(next_, count), sink);
    next_ += count;
    return count;
  }

 private:
  void Write(size_t column, size_t count, ColumnWriter& out) const {
    const ScanContext& context = task_.file->context();
    const ScanColumn& scanned = context.request().columns[column];
    const auto made = std::ranges::find(rows_.columns, column, &TotalledRows::Column::column);
    if (scanned.is_file_constant()) {
      WriteConstant(scanned.type, context.table.Constant(task_.file->index(), column), count, out);
    } else if (made == rows_.columns.end()) {
      WriteNulls(scanned.type, count, out);
    } else if (made->codes.empty()) {
      GroupTotals::Write(StorageOf(scanned.type), std::span(made->numbers).subspan(next_, count), out);
    } else {
      std::vector<Cell> cells(count);
      std::ranges::transform(std::span(made->codes).subspan(next_, count), cells.begin(),
                             [&](uint32_t code) { return made->values[code]; });
      WriteCells(StorageOf(scanned.type), cells, out);
    }
  }

  RowGroupTask task_;
  const TotalledRows& rows_;
  size_t next_ = 0;
};

}  // namespace

std::shared_ptr<const TotalledRows> MakeTotalledRows(const RowGroupTask& task, const Aggregation& aggregation,
                                                     const Totals& totals) {
  return TotalledRowsMaker(task, aggregation, totals).Make();
}

std::unique_ptr<Cursor> MakeTotalledRowCursor(RowGroupTask task) {
  return std::make_unique<TotalledRowCursor>(std::move(task));
}

}  // namespace winnow
