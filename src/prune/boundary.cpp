#include "prune/boundary.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>

namespace winnow {

Key CountedBoundary(const SortOrder& order, std::vector<CountedZone> zones, uint64_t count) {
  // A heap is cheaper than a sort here, as the first zone or two nearly always suffice.
  const auto worse = [&](const CountedZone& a, const CountedZone& b) { return order.HasBetterWorst(b.worst, a.worst); };
  std::ranges::make_heap(zones, worse);
  for (; !zones.empty(); zones.pop_back()) {
    std::ranges::pop_heap(zones, worse);
    // No row of this zone or of those popped before it is worse than its `worst`, so `count` rows equal or beat that.
    if (zones.back().rows >= count) {
      return zones.back().worst;
    }
    count -= zones.back().rows;
  }
  return {};
}

void RunningBoundary::OfferRows(Key key, uint64_t rows) {
  best_.push_back({.key = std::move(key), .rows = rows});
  rows_ += rows;
  offers_ += rows;
}

bool RunningBoundary::OfferGroup(Key key, uint64_t group) {
  const auto [place, is_new] = place_of_group_.try_emplace(group, best_.size());
  if (is_new) {
    OfferRows(std::move(key), 1);
    best_.back().group = group;
  } else if (Key& known = best_[place->second].key; order_.Better(key, known)) {
    known = std::move(key);
    ++offers_;
  }
  return is_new;
}

/// Keeps as few of the best entries as have `count_` rows, with the worst of them last.
void RunningBoundary::KeepBest() {
  const auto is_better = [&](const Entry& a, const Entry& b) { return order_.Better(a.key, b.key); };
  auto first = best_.begin();  // The entries before `first` are kept, and those from `end` on are not.
  rows_ = 0;
  for (auto end = best_.end(); end - first > 1;) {
    const auto middle = first + (end - first) / 2;
    std::nth_element(first, middle, end, is_better);
    const uint64_t rows = std::transform_reduce(first, middle, rows_, std::plus(), std::mem_fn(&Entry::rows));
    if (rows >= count_) {
      end = middle;
    } else {
      first = middle;
      rows_ = rows;
    }
  }
  rows_ += first->rows;
  best_.erase(first + 1, best_.end());
}

bool RunningBoundary::Update() {
  if (count_ == 0 || rows_ < count_ || offers_ == 0) {
    return false;
  }
  offers_ = 0;
  KeepBest();
  if (!place_of_group_.empty()) {
    place_of_group_.clear();
    for (size_t i = 0; i < best_.size(); ++i) {
      place_of_group_[best_[i].group] = i;
    }
  }
  return std::exchange(boundary_, best_.back().key) != best_.back().key;
}

}  // namespace winnow
