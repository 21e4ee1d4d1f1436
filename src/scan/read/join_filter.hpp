#pragma once

#include <memory>
#include <string>
#include <vector>

#include "filter/runtime/runtime_probe.hpp"
#include "scan/counters.hpp"
#include "scan/request.hpp"

namespace winnow {

/// The rule `join_filter`: a runtime filter as one scan applies it. Thread-safe.
struct JoinFilter {
  RuntimeProbe probe;
  /// If false, the filter judges only zones. Its keys are then computed, and might fail on a row that would never have
  /// reached the join.
  bool tests_rows = true;
  std::shared_ptr<JoinFilterCounters> counters;
};

/// Returns the scan's filter for a runtime filter on `keys`. A sole key may be a list, and a row then passes if any of
/// its elements does. `name` is for the report. Throws `std::invalid_argument` if the types don't fit.
Filter MakeJoinFilter(std::shared_ptr<const RuntimeFilter> filter, const std::vector<ScanColumn>& columns,
                      const std::vector<size_t>& keys, bool tests_rows, std::string name);

}  // namespace winnow
