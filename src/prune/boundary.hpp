#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "prune/sort_order.hpp"

namespace winnow {

// A top-N's boundary is a key that at least N qualifying rows equal or beat. No row worse than it can be in the answer.
// An empty key is no boundary.

/// A zone in which the filter provably holds for every row.
struct CountedZone {
  Key worst;
  uint64_t rows = 0;
};

/// The tightest boundary that row counts alone prove. The counted rows are unread, so rows equal to it must be kept.
Key CountedBoundary(const SortOrder& order, std::vector<CountedZone> zones, uint64_t count);

/// The boundary that the rows read so far prove: the `count`-th best of their keys, or of their groups' best keys.
/// It takes rows or groups, never both. Not thread-safe.
class RunningBoundary {
 public:
  RunningBoundary(SortOrder order, uint64_t count) : order_(std::move(order)), count_(count) {}

  /// Takes some rows not offered before, of which none is worse than `key`.
  void OfferRows(Key key, uint64_t rows);
  /// Takes a row of a group. Rows of one group have the same number; if two groups share one, the boundary is only
  /// looser. Returns whether the group is new among the best.
  bool OfferGroup(Key key, uint64_t group);

  /// Settling takes time in proportion to `count`, so a large boundary waits until enough keys have come.
  bool is_due() const { return boundary_.empty() || offers_ > count_ / 1024 * 256; }
  /// Brings the boundary up to date, and returns whether it moved.
  bool Settle();

  const Key& boundary() const { return boundary_; }

 private:
  struct Entry {
    Key key;
    uint64_t rows = 1;
    uint64_t group = 0;
  };

  void KeepBest();

  SortOrder order_;
  uint64_t count_;
  std::vector<Entry> best_;
  std::unordered_map<uint64_t, size_t> place_of_group_;
  uint64_t rows_ = 0;    ///< Of `best_`. A group counts as one.
  uint64_t offers_ = 0;  ///< The same, since it was last settled.
  Key boundary_;
};

}  // namespace winnow
