#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "prune/sort_order.hpp"

namespace winnow {

/// Splits zones into as many runs as possible, such that no row of a run is better than any row of an earlier one.
/// Sorting each run then sorts them all. A run lists its zones by their index in `zones`.
std::vector<std::vector<size_t>> CutIntoRuns(const SortOrder& order, std::span<const KeyBounds> zones);

}  // namespace winnow
