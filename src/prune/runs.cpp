#include "prune/runs.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace winnow {

std::vector<std::vector<size_t>> CutIntoRuns(const SortOrder& order, std::span<const KeyBounds> zones) {
  std::vector<Key> bests;
  std::vector<Key> worsts;
  for (const KeyBounds bounds : zones) {
    // A false bound would put rows out of order, so only the keys before the first doubtful one count.
    const auto doubtful = std::ranges::find_if(bounds, &ColumnBounds::is_doubtful);
    bests.push_back(order.Best({bounds.begin(), doubtful}));
    worsts.push_back(order.Worst(bounds));
  }
  std::vector<size_t> by_best(zones.size());
  std::iota(by_best.begin(), by_best.end(), 0);
  std::ranges::stable_sort(by_best, [&](size_t a, size_t b) {
    return bests[a] == bests[b] ? order.HasBetterWorst(worsts[a], worsts[b]) : order.HasBetterBest(bests[a], bests[b]);
  });

  // A tie on only the first keys leaves the zones free to overlap on the next. With a tie on all keys, the tied rows
  // may come in either order, so a new run can start.
  const auto precedes = [&](const Key& worst, const Key& best) {
    return order.Better(worst, best) || (worst == best && best.size() == order.size());
  };
  std::vector<std::vector<size_t>> runs;
  const Key* worst_of_run = nullptr;
  for (const size_t zone : by_best) {
    if (worst_of_run == nullptr || precedes(*worst_of_run, bests[zone])) {
      runs.emplace_back();
      worst_of_run = &worsts[zone];
    } else if (order.HasBetterWorst(*worst_of_run, worsts[zone])) {
      worst_of_run = &worsts[zone];
    }
    runs.back().push_back(zone);
  }
  return runs;
}

}  // namespace winnow
