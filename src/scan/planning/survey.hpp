#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "scan/scan_context.hpp"

// For a host that shares a scan among machines. One machine surveys the table, which means that it reads the footers or
// manifests and plans tasks from them. Each of the others scans a part.

namespace winnow {

/// All that is needed to rank a zone under a top-N, on any machine.
struct ZoneRank {
  uint64_t counted_rows = 0;         ///< The rows that provably pass the filters.
  std::vector<ColumnBounds> bounds;  ///< The proven bounds on the top-N's keys.
};

/// A part of a file in which the filters leave some row groups.
struct SurveyedZone {
  size_t file = 0;
  RowRange row_groups = {.end = 1};
  uint32_t all_row_groups = 1;  ///< A file whose footer wasn't read counts as one.
  bool is_left_to_host = false;
  ZoneRank rank = {};
};

/// Returns the zones that the filters leave, judged by the table's manifests or else by its footers. It reads no page.
/// Neighbouring row groups share a zone, but under a top-N only as far as it takes to keep to `max_per_file` zones.
/// Under a top-N it also leaves out the manifests that can't hold a winner.
std::vector<SurveyedZone> Survey(ScanContext& context, size_t max_per_file);

struct CandidateZones {
  Key boundary;
  std::vector<size_t> zones;  ///< Best first.
};

/// Returns the zones that may hold a row of a top-N. `found` has the keys of any rows that are known to pass the
/// filters.
CandidateZones RankZones(const TopN& top_n, const RuleSet& rules, std::span<const ZoneRank> zones,
                         std::vector<Key> found);

}  // namespace winnow
