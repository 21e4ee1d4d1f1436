#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "scan/scan_context.hpp"

// For a host that shares a scan among machines: one of them plans, and each of the others scans a part.

namespace winnow {

/// What it takes to rank a zone under a top-N, wherever it was surveyed.
struct ZoneRank {
  uint64_t counted_rows = 0;         ///< Those that provably pass the filters.
  std::vector<ColumnBounds> bounds;  ///< On the keys.
};

/// A part of a file in which the filters leave some row groups.
struct SurveyedZone {
  size_t file = 0;
  RowRange row_groups = {.end = 1};
  uint32_t all_row_groups = 1;  ///< A file whose footer wasn't read counts as one.
  bool is_left_to_host = false;
  ZoneRank standing = {};
};

/// Judges a table by its manifests, or else by its footers, and reads no page. Neighbouring row groups share a zone,
/// under a top-N only as far as it takes to keep to `max_per_file`.
std::vector<SurveyedZone> Survey(ScanContext& context, size_t max_per_file);

struct CandidateZones {
  Key boundary;
  std::vector<size_t> zones;  ///< Best first.
};

/// The zones that may hold a row of a top-N, given the keys of some `found` rows that pass the filters.
CandidateZones RankZones(const TopN& top_n, const RuleSet& rules, std::span<const ZoneRank> zones,
                         std::vector<Key> found);

}  // namespace winnow
