#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "filter/keys/key_filter.hpp"
#include "prune/sort_order.hpp"

namespace winnow {

/// A row's sort keys, normalized to words that compare as the keys do, better first. Each key shows where it ends, so
/// two packed keys that differ do so within the words that both have, and padding changes nothing.
using PackedKey = std::span<const uint64_t>;

/// Compares by the words that both have. Less is better.
inline std::strong_ordering Compare(PackedKey a, PackedKey b) {
  for (size_t i = 0, size = std::min(a.size(), b.size()); i < size; ++i) {
    if (a[i] != b[i]) {
      return a[i] <=> b[i];
    }
  }
  return std::strong_ordering::equal;
}

Key Unpack(const SortOrder& order, PackedKey packed);

/// The packed keys of a batch of rows.
class PackedKeys {
 public:
  PackedKeys(SortOrder order, Allocator& allocator)
      : order_(std::move(order)), allocator_(allocator), columns_(order_.size()) {}

  /// Reads and packs the keys of `rows`. `read` is asked for them by the numbers from `first_key` on.
  void Read(RowSet rows, const KeyReader& read, size_t first_key = 0);

  /// Returns the key at a position in the batch. It is valid until the next `Read`.
  PackedKey operator[](size_t position) const {
    return {words_.As<uint64_t>() + starts_[position], starts_[position + 1] - starts_[position]};
  }

 private:
  void MakeRoom(size_t count);

  SortOrder order_;
  Allocator& allocator_;
  std::vector<ColumnBatch> columns_;
  std::array<size_t, kBatchRows + 1> starts_;
  Buffer words_;
};

/// Holds, for each row of a batch, its group's packed key and hash, and its packed sort key within the group.
class GroupedKeys {
 public:
  GroupedKeys(const SortOrder& groups, const SortOrder& order, Allocator& allocator)
      : group_keys_(groups.size()), groups_(groups, allocator), keys_(order, allocator) {}

  /// `read` numbers the keys of the groups first, and then those of the order.
  void Read(RowSet rows, const KeyReader& read);

  size_t size() const { return size_; }
  PackedKey group(size_t position) const { return groups_[position]; }
  uint32_t hash(size_t position) const { return hashes_[position]; }
  PackedKey key(size_t position) const { return keys_[position]; }

 private:
  size_t group_keys_;
  size_t size_ = 0;
  PackedKeys groups_;
  PackedKeys keys_;
  std::array<uint32_t, kBatchRows> hashes_;
};

}  // namespace winnow
