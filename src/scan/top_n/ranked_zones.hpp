#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "scan/skip/file_pruner.hpp"
#include "scan/top_n/ranking.hpp"

namespace winnow {

/// A zone at any level of a table, and its bounds on a ranking's keys.
struct RankedZone {
  enum class Level : uint8_t { kRowGroup, kFile, kManifest };

  Level level = Level::kRowGroup;
  size_t number = 0;  ///< The number of its file, or of its manifest.
  uint64_t rows = 0;  ///< A manifest's rows are not known, and count as 0.
  RowGroupTask task;  ///< For an unopened file, only `satisfied` is set.
  std::vector<ColumnBounds> bounds;
  uint64_t manifest_files = 0;

  bool is_row_group() const { return level == Level::kRowGroup; }
  bool is_manifest() const { return level == Level::kManifest; }

  /// Credits a rule with the whole zone.
  void Skip(ScanContext& context, Rule rule) const;
  /// Counts the zone as skipped if it can't win, and says whether it did.
  bool SkipIfBeyond(const Ranking& ranking) const;
};

/// The zones that the filters leave of some part of a table.
struct RankedZones {
  std::vector<RankedZone> zones;
  std::deque<size_t> host_files;  ///< The files that are left to the host's reader.

  /// Adds the row groups that are left of a file whose footer has been read.
  void Add(const Ranking& ranking, size_t file, PrunedFile pruned);
  /// Adds a file as the table's metadata describes it, unless that rules it out.
  void AddUnopened(const Ranking& ranking, size_t file, RowMatcher& matcher);
  /// Adds the table's unlisted manifests. If none has bounds on a first key, they can't be ranked, and it adds nothing.
  void AddManifests(const Ranking& ranking);
  void Append(RankedZones more);

  std::deque<const RankedZone*> All() const;
};

/// Skips the zones that can't win, and returns the others in the order in which to visit them. Where there are several
/// orderings or groups, they take turns, each with its best remaining zone.
std::deque<const RankedZone*> OrderForVisit(const std::deque<const RankedZone*>& zones, const Ranking& ranking);

/// Takes the first manifests that may win out of `zones`, and returns their numbers, ascending. The best manifest often
/// holds the whole answer, so it starts with one. It then takes half as many as have been `listed`, so that a scan
/// which needs them all takes few rounds.
std::vector<size_t> TakeBestManifests(std::deque<const RankedZone*>& zones, size_t listed, const Ranking& ranking);

}  // namespace winnow
