#pragma once

#include <cstddef>
#include <vector>

#include "scan/row_matcher.hpp"
#include "scan/scan_file.hpp"

namespace winnow {

/// What is left of a file once its path and its footer have been judged.
struct PrunedFile {
  std::vector<RowGroupTask> tasks;
  bool is_left_to_host = false;
};

/// Reads no page, and no footer either if the file's constants rule it out.
PrunedFile PruneFile(ScanContext& context, size_t file, RowMatcher& matcher);

}  // namespace winnow
