#include "scan/groups/group_filter.hpp"

#include <algorithm>

#include "filter/kernels/kernels.hpp"
#include "prune/judge.hpp"

namespace winnow {

GroupFilter::GroupFilter(const ScanContext& context, const Ranking& ranking) : ranking_(ranking) {
  tests_.reserve(ranking.goal_count());
  for (size_t i = 0; i < ranking.goal_count(); ++i) {
    const Feedback& goal = ranking.goal(i);
    std::vector<SortKey> groups(goal.group_columns.size());
    for (size_t key = 0; key < groups.size(); ++key) {
      groups[key] = goal.groups->limit().groups[key];
      groups[key].storage = StorageOf(context.request().columns[goal.group_columns[key]].type);
    }
    tests_.push_back({.columns = goal.group_columns,
                      .keys = {SortOrder(groups), goal.order().First(goal.columns.size()), context.host.allocator()}});
    tests_.back().columns.insert(tests_.back().columns.end(), goal.columns.begin(), goal.columns.end());
  }
}

RowSet GroupFilter::SelectFor(size_t number, RowGroupReader& reader, RowMatcher& matcher, RowSet rows,
                              KeyBounds bounds) {
  const Feedback& goal = ranking_.goal(number);
  // The zone's cutoff is tested in vectors, and spares most rows the look-up of their group.
  const auto cutoff = ranking_.CutoffOf(number, bounds);
  const Verdict verdict = cutoff ? Judge(cutoff->may_win, KeyZone(ranking_.Part(bounds, number))) : Verdict::kAll;
  if (verdict == Verdict::kSome) {
    rows = matcher.Within(reader, rows, *cutoff, goal.columns, cutoff->keeps_ties);
  }
  if (verdict == Verdict::kNone || rows.empty()) {
    return {};
  }
  Test& test = tests_[number];
  if (!goal.looks_up_rows || goal.groups->full_groups() == 0 || goal.groups->trial().is_resting() ||
      test.throttle.Rests(rows.size())) {
    return rows;
  }
  test.keys.Read(rows, matcher.KeysOf(reader, test.columns));
  const bool or_equal = goal.groups->limit().keeps_ties() || goal.columns.size() < goal.order().size();
  uint32_t* kept = kept_for_goal_.data();
  const size_t count = goal.groups->Select(test.keys, RowSet::Run(0, rows.size()), or_equal, kept);
  test.throttle.Note(rows.size(), count);
  std::transform(kept, kept + count, kept, [&](uint32_t position) { return rows[position]; });
  return RowSet::Ascending({kept, count});
}

RowSet GroupFilter::Select(RowGroupReader& reader, RowMatcher& matcher, RowSet rows, KeyBounds bounds) {
  RowSet kept;
  if (tests_.size() == 1) {
    kept = SelectFor(0, reader, matcher, rows, bounds);
  } else {
    BatchMask is_kept{};
    PositionBatch own;  // The matcher's buffers don't last through all the goals.
    rows.ForEach([&](size_t i, size_t row) { own[i] = static_cast<uint32_t>(row); });
    rows = RowSet::Ascending({own.data(), rows.size()});
    const uint32_t first = rows.front();
    for (size_t goal = 0; goal < tests_.size(); ++goal) {
      SelectFor(goal, reader, matcher, rows, bounds).ForEach([&](size_t /*i*/, size_t row) {
        OrBit(is_kept.data(), row - first, true);
      });
    }
    const RowSet spanned = RowSet::Run(first, rows.back() + 1 - first);
    kept = RowSet::Ascending({kept_.data(), ActiveKernels().select(is_kept.data(), spanned, kept_.data())});
  }
  reader.context().counters.By(Rule::kGroupBoundary).rows += rows.size() - kept.size();
  return kept;
}

}  // namespace winnow
