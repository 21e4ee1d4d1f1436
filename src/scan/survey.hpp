#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "scan/scan_context.hpp"

// For a host that shares a scan among machines: one of them plans, and each of the others scans a part.

namespace winnow {

/// What it takes to rank a zone under a top-N, wherever it was surveyed.
struct ZoneStanding {
  uint64_t counted_rows = 0;         ///< Those that provably pass the filters.
  std::vector<ColumnBounds> bounds;  ///< On the keys.
};

/// A part of a file that the filters leave.
struct SurveyedZone {
  size_t file = 0;
  RowRange row_groups = {.end = 1};
  uint32_t all_row_groups = 1;  ///< A file whose footer wasn't read counts as one.
  bool is_left_to_host = false;
  ZoneStanding standing = {};
};

/// Judges a table by its manifests, or else by its footers, and reads no page. Under a top-N each row group is a zone.
std::vector<SurveyedZone> Survey(ScanContext& context);

struct ContendingZones {
  Key boundary;
  std::vector<size_t> zones;  ///< Best first.
};

/// The zones that may hold a row of a top-N, given the keys of some `found` rows that pass the filters.
ContendingZones RankZones(const TopN& top_n, const RuleSet& rules, std::span<const ZoneStanding> zones,
                          std::vector<Key> found);

}  // namespace winnow
