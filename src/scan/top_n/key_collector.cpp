#include "scan/top_n/key_collector.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace winnow {

bool KeyCollector::Offer(RowSet rows, const Boundary* boundary, const KeyReader& read, const GroupReader& read_groups) {
  PositionBatch better;
  if (boundary != nullptr && boundary->rule != Rule::kTopNCounted) {
    Note(boundary->key);
    const size_t keys = boundary_.order().size();
    rows = RowSet::Ascending(
        {better.data(), boundary->filter.Select(rows, keys, /*or_equal=*/false, read, scratch_, better.data())});
  }
  if (rows.empty()) {
    return false;
  }
  keys_.Read(rows, read);
  const uint64_t* groups = read_groups ? read_groups() : nullptr;
  if (groups == nullptr) {
    chosen_.resize(rows.size());
    std::iota(chosen_.begin(), chosen_.end(), 0);
  } else {
    KeepBestOfEachGroup(rows, groups);
  }
  const auto is_better = [&](uint32_t a, uint32_t b) { return std::is_lt(keys_.Compare(a, b)); };
  if (chosen_.size() > boundary_.count()) {
    std::ranges::nth_element(chosen_, chosen_.begin() + static_cast<ptrdiff_t>(boundary_.count()), is_better);
    chosen_.resize(boundary_.count());
  }
  Note(keys_.At(std::ranges::min(chosen_, is_better)));

  Offers offers;
  if (groups == nullptr) {
    AddBlocks(chosen_, RowsPerKey(), offers);
    boundary_.OfferRows(std::move(offers));
    return true;
  }
  for (const uint32_t position : chosen_) {
    offers.emplace_back(keys_.At(position), groups[rows[position]]);
  }
  return boundary_.OfferGroups(std::move(offers));
}

/// Returns how many rows one offered key may stand for. A large top-N loses little by a boundary that is slightly too
/// loose, and saves the time and memory of keeping a key for each row.
size_t KeyCollector::RowsPerKey() const {
  constexpr size_t kKeysPerBatch = 16;
  const uint64_t count = boundary_.count();
  return count <= kBatchRows ? 1
                             : std::max<size_t>({1, chosen_.size() / kKeysPerBatch, count / SharedBoundary::kMaxKeys});
}

void KeyCollector::AddBlocks(std::span<uint32_t> positions, size_t max_rows, Offers& offers) const {
  const auto is_better = [&](uint32_t a, uint32_t b) { return std::is_lt(keys_.Compare(a, b)); };
  if (max_rows == 1) {
    for (const uint32_t position : positions) {
      offers.emplace_back(keys_.At(position), 1);
    }
  } else if (positions.size() <= max_rows) {
    offers.emplace_back(keys_.At(std::ranges::max(positions, is_better)), positions.size());
  } else {
    const size_t half = positions.size() / 2;
    std::ranges::nth_element(positions, positions.begin() + static_cast<ptrdiff_t>(half), is_better);
    AddBlocks(positions.first(half), max_rows, offers);
    AddBlocks(positions.subspan(half), max_rows, offers);
  }
}

void KeyCollector::KeepBestOfEachGroup(RowSet rows, const uint64_t* groups) {
  std::array<uint16_t, 2 * kBatchRows> slots{};  // Each holds a place in `chosen_`, plus one.
  chosen_.clear();
  rows.ForEach([&](size_t position, size_t row) {
    size_t slot = groups[row] % slots.size();
    while (slots[slot] != 0 && groups[rows[chosen_[slots[slot] - 1]]] != groups[row]) {
      slot = (slot + 1) % slots.size();
    }
    if (slots[slot] == 0) {
      chosen_.push_back(static_cast<uint32_t>(position));
      slots[slot] = static_cast<uint16_t>(chosen_.size());
    } else if (uint32_t& best = chosen_[slots[slot] - 1]; std::is_lt(keys_.Compare(position, best))) {
      best = static_cast<uint32_t>(position);
    }
  });
}

void KeyCollector::Note(const Key& key) {
  if (best_.empty() || boundary_.order().Better(key, best_)) {
    best_ = key;
  }
}

}  // namespace winnow
