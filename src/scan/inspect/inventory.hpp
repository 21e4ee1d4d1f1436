#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "lake/table.hpp"
#include "scan/request.hpp"

// An inventory lists all that a scan could have read, so that a report can set it beside what the scan did read.

namespace winnow {

struct ScanEnvironment;

struct KeyInventory {
  ColumnBounds bounds;
  uint64_t pages = 0;  ///< Data and dictionary pages. 0 unless the key is a stored column.
  bool has_page_index = false;
  bool has_bloom_filter = false;
};

struct RowGroupInventory {
  uint32_t rows = 0;
  // These two count only the columns that the scan uses.
  uint64_t bytes = 0;
  uint64_t pages = 0;
  std::vector<KeyInventory> keys;
};

struct FileInventory {
  std::string path;
  uint64_t bytes = 0;
  uint64_t footer_bytes = 0;
  bool is_indexed = false;
  std::vector<RowGroupInventory> row_groups;
  std::string obstacle;  ///< Why Winnow can't read it, if it can't.
};

/// Reads these files' footers, and leaves the environment's cache and counters as they were. `keys` are among the
/// request's columns.
std::vector<FileInventory> TakeInventory(ScanRequest request, const ScanEnvironment& environment, FileRange files,
                                         const std::vector<size_t>& keys);

}  // namespace winnow
