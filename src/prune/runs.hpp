#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "prune/sort_order.hpp"

namespace winnow {

/// Parts zones into as many runs as can be, such that no row of a run is better than any row of an earlier one.
/// Sorting each run then sorts them all. A run lists its zones by their place in `zones`.
std::vector<std::vector<size_t>> CutIntoRuns(const SortOrder& order, std::span<const KeyBounds> zones);

}  // namespace winnow
