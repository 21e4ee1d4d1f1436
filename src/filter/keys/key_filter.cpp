#include "filter/keys/key_filter.hpp"

#include <algorithm>
#include <array>

namespace winnow {

KeyFilter::KeyFilter(const SortOrder& order, const Key& boundary) {
  for (size_t i = 0; i < boundary.size(); ++i) {
    levels_.push_back({.better = {order[i].BetterThan(i, boundary[i]), order[i].storage},
                       .same = {SortKey::SameAs(i, boundary[i]), order[i].storage}});
  }
}

size_t KeyFilter::Select(RowSet rows, size_t keys, bool or_equal, const KeyReader& read, ColumnBatch& scratch,
                         uint32_t* out) const {
  // A row that ties on all the readable keys may still win on a later one, so it must pass.
  or_equal |= keys < levels_.size();
  keys = std::min(keys, levels_.size());
  std::array<PositionBatch, 2> ties;
  size_t kept = 0;
  const auto merge_in = [&](size_t added) {
    std::inplace_merge(out, out + kept, out + kept + added);
    kept += added;
  };
  for (size_t key = 0; key < keys && !rows.empty(); ++key) {
    read(key, rows, scratch);
    merge_in(levels_[key].better.Select(scratch, rows, out + kept));
    uint32_t* tied = ties[key % 2].data();
    const bool do_ties_matter = or_equal || key + 1 < keys;
    rows = RowSet::Ascending({tied, do_ties_matter ? levels_[key].same.Select(scratch, rows, tied) : 0});
  }
  rows.ForEach([&](size_t i, size_t row) { out[kept + i] = static_cast<uint32_t>(row); });
  merge_in(rows.size());
  return kept;
}

}  // namespace winnow
