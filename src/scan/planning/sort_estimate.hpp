#pragma once

#include <cstddef>
#include <cstdint>

#include "scan/request.hpp"
#include "scan/scan_context.hpp"

namespace winnow {

/// What a scan would have to do to deliver its rows in the order of its `top_n`. A host decides by it whether to leave
/// the sort to the scan. The scan's answer doesn't depend on it.
struct SortEstimate {
  bool is_possible = false;  ///< No file has to be left to the host.
  /// No row groups overlap, and each declares that it is in this order, or in its reverse.
  bool is_declared = false;
  size_t runs = 0;
  uint64_t rows = 0;
  uint64_t rows_of_largest_run = 0;

  /// Reads the footers, on this thread. With `only_if_declared` it gives up at the first file that doesn't declare the
  /// wanted order.
  static SortEstimate Of(const ScanRequest& request, const ScanEnvironment& environment, bool only_if_declared);
};

}  // namespace winnow
