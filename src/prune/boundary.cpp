#include "prune/boundary.hpp"

#include <algorithm>
#include <cstddef>
#include <iterator>

namespace winnow {

KeyBound CountedBoundary(const SortKey& key, std::vector<CountedZone> zones, uint64_t count) {
  std::erase_if(zones, [](const CountedZone& zone) { return !zone.worst.is_known; });
  // A heap, as the first zone or two nearly always suffice.
  const auto worse = [&](const CountedZone& a, const CountedZone& b) {
    return key.Better(b.worst.value, a.worst.value);
  };
  std::ranges::make_heap(zones, worse);
  for (; !zones.empty(); zones.pop_back()) {
    std::ranges::pop_heap(zones, worse);
    if (zones.back().rows >= count) {
      return zones.back().worst;
    }
    count -= zones.back().rows;
  }
  return {};
}

bool RunningBoundary::Offer(std::vector<KeyValue> keys) {
  std::ranges::move(keys, std::back_inserter(best_));
  const bool is_due = !boundary_.is_known || best_.size() - count_ > count_ / 1024 * 256;
  return is_due && Settle();
}

bool RunningBoundary::Settle() {
  if (count_ == 0 || best_.size() < count_ || (boundary_.is_known && best_.size() == count_)) {
    return false;
  }
  const auto last = best_.begin() + static_cast<std::ptrdiff_t>(count_ - 1);
  std::nth_element(best_.begin(), last, best_.end(), [&](const auto& a, const auto& b) { return key_.Better(a, b); });
  best_.resize(count_);
  const bool moved = !boundary_.is_known || boundary_.value != best_.back();
  boundary_ = {.is_known = true, .value = best_.back()};
  return moved;
}

}  // namespace winnow
