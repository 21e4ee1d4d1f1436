#include "scan/skip/file_pruner.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "prune/judge.hpp"

namespace winnow {
namespace {

/// A file, with the union of its row groups' bounds.
class FileZone final : public Zone {
 public:
  explicit FileZone(const std::vector<RowGroupTask>& row_groups) : row_groups_(row_groups) {}

  ColumnBounds Bounds(size_t column) const override {
    ColumnBounds bounds = row_groups_.front().Bounds(column);
    for (size_t i = 1; i < row_groups_.size(); ++i) {
      bounds.Widen(row_groups_[i].Bounds(column));
    }
    return bounds;
  }

 private:
  const std::vector<RowGroupTask>& row_groups_;
};

std::optional<Rule> RuleOutByConstants(ScanContext& context, size_t file, RowMatcher& matcher,
                                       SatisfiedFilters& satisfied) {
  if (!context.Uses(Rule::kPartitionValues)) {
    return std::nullopt;
  }
  const UnopenedFile unopened{.context = context, .number = file};
  const SourcedZone zone(PartitionValueSource(), unopened);
  if (const auto rule = context.RuleOut(zone, Rule::kPartitionValues, satisfied)) {
    return rule;
  }
  if (const auto hint = context.host.CurrentHint();
      hint && Judge(*hint, context.WithComputed(zone)) == Verdict::kNone) {
    return Rule::kHostHints;
  }
  const std::vector<Filter>& filters = context.request().filters;
  for (size_t i = 0; i < filters.size(); ++i) {
    const bool is_the_same_for_all_rows = std::ranges::all_of(
        filters[i].columns, [&](size_t column) { return context.request().columns[column].is_file_constant(); });
    if (satisfied.Has(i) || filters[i].drops_deleted_rows || context.request().KernelTest(filters[i]) != nullptr ||
        !is_the_same_for_all_rows) {
      continue;
    }
    const Verdict verdict = matcher.JudgeByOneRow(i, file);
    if (verdict == Verdict::kNone) {
      return context.NoteRuledOut(i, Rule::kPartitionValues);
    }
    if (verdict == Verdict::kAll && context.Uses(Rule::kProvenFilter)) {
      satisfied.Add(i);
    }
  }
  return std::nullopt;
}

/// The rule `conditional_aggregates`. The rows must fail the condition both as they are and as they would be delivered.
bool ShowsOnlyGroups(RowGroupTask task) {
  const ScanContext& context = task.file->context();
  const auto& conditional = context.request().conditional;
  if (!conditional || !context.Uses(Rule::kConditionalAggregates)) {
    return false;
  }
  const FunctionZone zone([&](size_t column) {
    const ScanColumn& wanted = context.request().columns[column];
    const bool is_within = wanted.is_part() || !wanted.fields.empty();
    if (task.Omits(column) && !wanted.is_file_constant()) {
      return is_within ? ColumnBounds{} : ColumnBounds::Exactly(std::nullopt);
    }
    return task.Bounds(column).Proven();
  });
  const auto fails = [&] { return Judge(conditional->filter.predicate, context.WithComputed(zone)) == Verdict::kNone; };
  if (!fails()) {
    return false;
  }
  task.shows_only_groups = true;
  return fails();
}

std::vector<RowGroupTask> PruneRowGroups(const std::shared_ptr<ScanFile>& file, SatisfiedFilters satisfied) {
  ScanContext& context = file->context();
  std::vector<RowGroupTask> tasks;
  const RowRange own = context.table.RowGroupsOf(file->index(), file->footer());
  for (size_t i = own.first; i < own.end; ++i) {
    if (file->footer().row_groups()[i].rows > 0) {
      tasks.push_back({.file = file, .row_group = i, .satisfied = {}});
    }
  }
  if (tasks.empty()) {
    context.AddProgress(1);
    return tasks;
  }
  const auto file_rule = context.RuleOut(FileZone(tasks), Rule::kFileBounds, satisfied);
  std::vector<RowGroupTask> kept;
  for (RowGroupTask& task : tasks) {
    task.satisfied = satisfied;
    auto rule = file_rule ? file_rule : context.RuleOut(RowGroupZone(task), Rule::kRowGroupBounds, task.satisfied);
    rule = rule || !file->indexed() ? rule : context.scan_index()->RuleOut(task);
    if (rule) {
      task.Skip(*rule);
    } else {
      task.shows_only_groups = ShowsOnlyGroups(task);
      kept.push_back(std::move(task));
    }
  }
  return kept;
}

/// Returns the file's row count, if that and its constants are all that the scan's aggregation needs of it.
std::optional<uint32_t> CountWithoutOpening(const ScanContext& context, size_t file, SatisfiedFilters satisfied) {
  const ScanRequest& request = context.request();
  const auto is_constant = [&](size_t column) { return request.columns[column].is_file_constant(); };
  const FileInfo info = request.aggregation ? context.table.Info(file) : FileInfo();
  std::optional<uint64_t> rows = info.rows;
  if (rows && info.may_have_deleted_rows && info.deleted_rows) {
    *rows -= *info.deleted_rows;
    satisfied.Add(kDeletedRowsFilter);
  }
  // A host may multiply a value by its weight in 64 bits.
  const auto may_overflow = [&](size_t column) { return StorageOf(request.columns[column].type) == Storage::kInt64; };
  const bool is_enough = rows && std::in_range<uint32_t>(*rows) && request.aggregation &&
                         std::ranges::none_of(request.aggregation->summed, may_overflow) &&
                         context.Uses(Rule::kMetadataAggregates) && context.IsOnlyHintsOpen(satisfied) &&
                         std::ranges::all_of(request.output, is_constant);
  return is_enough ? std::optional(static_cast<uint32_t>(*rows)) : std::nullopt;
}

}  // namespace

std::optional<SatisfiedFilters> JudgeUnopened(ScanContext& context, size_t file, RowMatcher& matcher) {
  SatisfiedFilters satisfied = context.InitiallySatisfied(file);
  auto rule = RuleOutByConstants(context, file, matcher, satisfied);
  if (!rule && context.table.Info(file).has_bounds) {
    const UnopenedFile unopened{.context = context, .number = file};
    rule = RuleOutBy(FileSources(), unopened, context, satisfied);
  }
  if (!rule && context.scan_index() != nullptr) {
    rule = context.scan_index()->RuleOutUnopened(file, satisfied);
  }
  if (!rule) {
    return satisfied;
  }
  context.SkipFile(file, *rule);
  return std::nullopt;
}

PrunedFile CountOrOpen(ScanContext& context, size_t file, const SatisfiedFilters& satisfied) {
  const auto rows = CountWithoutOpening(context, file, satisfied);
  if (!rows) {
    PrunedFile pruned = OpenAndPrune(context, file, satisfied);
    if (context.scan_index() != nullptr) {
      NamingFile(context.table.Path(file), [&] { context.scan_index()->AnswerFromTotals(pruned.tasks); });
    }
    return pruned;
  }
  context.SkipFile(file, Rule::kMetadataAggregates, *rows);
  return {.counted_rows = *rows};
}

PrunedFile OpenAndPin(ScanContext& context, size_t file, const SatisfiedFilters& satisfied) {
  return RetryingIfChanged([&] {
    PrunedFile pruned = OpenAndPrune(context, file, satisfied);
    if (!pruned.tasks.empty() && !pruned.tasks.front().file->Pin()) {
      throw FileChanged(context.table.Path(file));
    }
    return pruned;
  });
}

PrunedFile OpenAndPrune(ScanContext& context, size_t file, const SatisfiedFilters& satisfied) {
  ++context.counters.files_opened;
  const std::string& path = context.table.Path(file);
  try {
    return {.tasks =
                NamingFile(path, [&] { return PruneRowGroups(std::make_shared<ScanFile>(context, file), satisfied); })};
  } catch (const Unsupported& obstacle) {
    if (!context.table.Info(file).host_can_read) {
      throw FileError(FileError::Kind::kMalformed, path, obstacle.what());
    }
    context.counters.LeaveToHost(file, path, obstacle.what());
    context.AddProgress(1);
    return {.tasks = {}, .is_left_to_host = true};
  }
}

}  // namespace winnow
