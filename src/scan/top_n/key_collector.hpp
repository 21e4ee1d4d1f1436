#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "filter/keys/key_batch.hpp"
#include "scan/top_n/shared_boundary.hpp"

namespace winnow {

/// Tightens a shared boundary with the rows that one thread reads. Of each batch it offers only the few rows that could
/// move the boundary.
class KeyCollector {
 public:
  /// Returns the number of each row's group, in an array that is indexed by row: see `RunningBoundary`.
  using GroupReader = std::function<const uint64_t*()>;

  explicit KeyCollector(SharedBoundary& boundary) : boundary_(boundary), keys_(boundary.order()) {}

  /// Offers the best of `rows`, and returns whether that brought the boundary any nearer to moving. `boundary` is null
  /// or any value that the shared boundary has had. If it came from row counts, `rows` must be within it.
  bool Offer(RowSet rows, const Boundary* boundary, const KeyReader& read, const GroupReader& read_groups = nullptr);

  /// Returns a key that no offered row beats. It is empty if no row was offered.
  const Key& best() const { return best_; }

 private:
  using Offers = std::vector<std::pair<Key, uint64_t>>;

  size_t RowsPerKey() const;
  /// Splits rows into blocks of at most `max_rows` neighbouring keys, and offers each block under its worst key.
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
