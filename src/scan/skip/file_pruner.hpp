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
  /// If this is not 0, the file wasn't opened: the scan's `Aggregation` asks for no more than its constants and this
  /// number of rows.
  uint32_t counted_rows = 0;
};

/// Judges a file without opening it, and returns the filters that all its rows satisfy. If the file is ruled out, it is
/// counted as skipped and the result is empty.
std::optional<SatisfiedFilters> JudgeUnopened(ScanContext& context, size_t file, RowMatcher& matcher);
/// Reads the footer of a file that `JudgeUnopened` has not ruled out, and judges its row groups. It reads no page.
PrunedFile OpenAndPrune(ScanContext& context, size_t file, const SatisfiedFilters& satisfied);
/// Calls `OpenAndPrune`, and pins the file if any row group is left: see `ScanFile::Pin`.
PrunedFile OpenAndPin(ScanContext& context, size_t file, const SatisfiedFilters& satisfied);
/// Calls `OpenAndPrune`, unless the table's metadata has all that the scan wants of the file. It also gives each
/// row group its `totalled` rows, where the index has them.
PrunedFile CountOrOpen(ScanContext& context, size_t file, const SatisfiedFilters& satisfied);

}  // namespace winnow
