#pragma once

#include <cstdint>
#include <vector>

#include "prune/sort_key.hpp"

namespace winnow {

// A top-N's boundary is a key that at least N qualifying rows equal or beat. No row worse than it can be in the answer.

/// A zone in which the filter provably holds for every row.
struct CountedZone {
  KeyBound worst;
  uint64_t rows = 0;
};

/// The tightest boundary that row counts alone prove. The counted rows are unread, so rows equal to it must be kept.
KeyBound CountedBoundary(const SortKey& key, std::vector<CountedZone> zones, uint64_t count);

/// The boundary that the rows read so far prove: the `count`-th best of their keys. Not thread-safe.
class RunningBoundary {
 public:
  RunningBoundary(const SortKey& key, uint64_t count) : key_(key), count_(count) {}

  /// Takes the keys of rows not offered before. Returns whether the boundary moved. To stay linear in the keys, a
  /// large boundary lags behind them until `Settle`.
  bool Offer(std::vector<KeyValue> keys);
  bool Settle();

  const KeyBound& boundary() const { return boundary_; }

 private:
  SortKey key_;
  uint64_t count_;
  std::vector<KeyValue> best_;
  KeyBound boundary_;
};

}  // namespace winnow
