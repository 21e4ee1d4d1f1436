#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "scan/read/row_matcher.hpp"
#include "scan/skip/file_pruner.hpp"
#include "scan/top_n/ranking.hpp"

namespace winnow {

/// A row group, or a file that its manifest describes, and its bounds on a ranking's keys.
struct RankedZone {
  size_t file = 0;
  uint64_t rows = 0;
  RowGroupTask task;  ///< Of a whole file, only the proofs.
  std::vector<ColumnBounds> bounds;

  bool is_unopened_file() const { return !task.file; }
  void Skip(ScanContext& context, Rule rule) const;
  /// Counts the zone as skipped if it can't win.
  bool SkipIfBeyond(const Ranking& ranking) const;
};

/// What the footers leave of some of a table's files.
struct RankedZones {
  std::vector<RankedZone> zones;
  std::deque<size_t> host_files;

  /// Adds what its footer has left of a file.
  void Add(const Ranking& ranking, size_t file, PrunedFile pruned);
  /// Adds a file as its manifest describes it, unless that rules it out.
  void AddUnopened(const Ranking& ranking, size_t file, RowMatcher& matcher);

  void Append(RankedZones more);

  /// Skips the zones that can't win, and returns the others in the order in which to visit them. Where there are
  /// several orderings or groups, each has its best in turn.
  std::deque<const RankedZone*> VisitOrder(const ScanContext& context, const Ranking& ranking) const;
};

}  // namespace winnow
