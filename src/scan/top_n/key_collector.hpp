#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "filter/keys/key_batch.hpp"
#include "scan/top_n/shared_boundary.hpp"

namespace winnow {

/// One thread's means of tightening a boundary. Of each batch it offers only the few rows that could do so.
class KeyCollector {
 public:
  /// Gives a number for the group of each row, by row: see `RunningBoundary`.
  using GroupReader = std::function<const uint64_t*()>;

  explicit KeyCollector(SharedBoundary& boundary) : boundary_(boundary), keys_(boundary.order()) {}

  /// Returns whether the boundary has come any nearer to moving. `boundary` is any that the boundary has had, and if it
  /// was counted, `rows` are within it.
  bool Offer(RowSet rows, const Boundary* boundary, const KeyReader& read, const GroupReader& read_groups = nullptr);

  /// No row of those that were offered is better. Empty if there were none.
  const Key& best() const { return best_; }

 private:
  using Offers = std::vector<std::pair<Key, uint64_t>>;

  size_t RowsPerKey() const;
  /// Parts rows into blocks of neighbouring keys, and adds the worst key of each.
  void AddBlocks(std::span<uint32_t> positions, size_t max_rows, Offers& offers) const;
  void KeepBestOfEachGroup(RowSet rows, const uint64_t* groups);
  void Note(const Key& key);

  SharedBoundary& boundary_;
  KeyBatch keys_;
  ColumnBatch scratch_;
  std::vector<uint32_t> chosen_;  ///< Positions in `keys_`.
  Key best_;
};

}  // namespace winnow
