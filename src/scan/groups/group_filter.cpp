#include "scan/groups/group_filter.hpp"

#include <algorithm>

#include "filter/kernels/kernels.hpp"
#include "prune/judge.hpp"

namespace winnow {

GroupFilter::GroupFilter(const ScanContext& context, const Ranking& ranking) : ranking_(ranking) {
  tests_.reserve(ranking.ordering_count());
  for (size_t i = 0; i < ranking.ordering_count(); ++i) {
    const Feedback& ordering = ranking.ordering(i);
    std::vector<SortKey> groups(ordering.group_columns.size());
    for (size_t key = 0; key < groups.size(); ++key) {
      groups[key] = ordering.groups->limit().groups[key];
      groups[key].storage = StorageOf(context.request().columns[ordering.group_columns[key]].type);
    }
    tests_.push_back(
        {.columns = ordering.group_columns,
         .keys = {SortOrder(groups), ordering.order().First(ordering.columns.size()), context.host.allocator()}});
    tests_.back().columns.insert(tests_.back().columns.end(), ordering.columns.begin(), ordering.columns.end());
  }
}

RowSet GroupFilter::SelectFor(size_t number, RowGroupReader& reader, RowMatcher& matcher, RowSet rows,
                              KeyBounds bounds) {
  const Feedback& ordering = ranking_.ordering(number);
  // The zone's boundary is tested with vector instructions, and spares most rows the look-up of their group.
  const auto boundary = ranking_.FindBoundary(number, bounds);
  const Verdict verdict = boundary ? Judge(boundary->may_win, KeyZone(ranking_.Part(bounds, number))) : Verdict::kAll;
  if (verdict == Verdict::kSome) {
    rows = matcher.SelectWithinBoundary(reader, rows, *boundary, ordering.columns, boundary->keeps_ties);
  }
  if (verdict == Verdict::kNone || rows.empty()) {
    return {};
  }
  Test& test = tests_[number];
  if (!ordering.looks_up_rows || ordering.groups->full_groups() == 0 || ordering.groups->throttle().is_paused() ||
      test.throttle.Skips(rows.size())) {
    return rows;
  }
  test.keys.Read(rows, matcher.KeysOf(reader, test.columns));
  // If the scan lacks some sort keys, a row that ties on the others may still win on those.
  const bool or_equal = ordering.groups->limit().keeps_ties() || ordering.columns.size() < ordering.order().size();
  uint32_t* kept = kept_for_ordering_.data();
  const size_t count = ordering.groups->Select(test.keys, RowSet::Run(0, rows.size()), or_equal, kept);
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
    PositionBatch own;  // The matcher's buffers don't last through all the orderings.
    rows.ForEach([&](size_t i, size_t row) { own[i] = static_cast<uint32_t>(row); });
    rows = RowSet::Ascending({own.data(), rows.size()});
    const uint32_t first = rows.front();
    for (size_t ordering = 0; ordering < tests_.size(); ++ordering) {
      SelectFor(ordering, reader, matcher, rows, bounds).ForEach([&](size_t /*i*/, size_t row) {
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
