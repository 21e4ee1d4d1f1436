#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "scan/ranking.hpp"
#include "scan/row_matcher.hpp"

namespace winnow {

/// A row group, and its bounds on a ranking's keys.
struct RankedZone {
  RowGroupTask task;
  std::vector<ColumnBounds> bounds;

  /// Counts the row group as skipped if it can't win.
  bool SkipIfBeyond(const Ranking& ranking) const;
};

/// What the footers leave of some of a table's files.
struct RankedZones {
  std::vector<RankedZone> zones;
  std::deque<size_t> host_files;

  /// Of the files from `first` up to `end`.
  static RankedZones Find(ScanContext& context, const Ranking& ranking, size_t first, size_t end, RowMatcher& matcher);

  void Append(RankedZones more);

  /// Skips the zones that can't win, and returns the others in the order in which to visit them. Where there are
  /// several goals or groups, each has its best in turn.
  std::deque<const RankedZone*> VisitOrder(const ScanContext& context, const Ranking& ranking) const;
};

}  // namespace winnow
