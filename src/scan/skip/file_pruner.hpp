#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "scan/read/row_matcher.hpp"
#include "scan/skip/scan_file.hpp"
#include "scan/skip/zone_sources.hpp"

namespace winnow {

/// What is left of a file once its path and its footer have been judged.
struct PrunedFile {
  std::vector<RowGroupTask> tasks = {};
  bool is_left_to_host = false;
  /// If not 0, it wasn't opened: the scan's `Aggregation` asks for no more than its constants and this number of rows.
  uint32_t counted_rows = 0;
};

/// What is proven of a file without opening it. Nothing if it is ruled out, and has been counted as skipped.
std::optional<SatisfiedFilters> JudgeUnopened(ScanContext& context, size_t file, RowMatcher& matcher);
/// Reads the footer of a file that `JudgeUnopened` has left, and no page.
PrunedFile OpenAndPrune(ScanContext& context, size_t file, const SatisfiedFilters& satisfied);
/// The same, and it pins the file if any of it is left.
PrunedFile OpenAndPin(ScanContext& context, size_t file, const SatisfiedFilters& satisfied);
/// As `OpenAndPrune`, unless its manifest has all that the scan wants of it.
PrunedFile CountOrOpen(ScanContext& context, size_t file, const SatisfiedFilters& satisfied);

}  // namespace winnow
