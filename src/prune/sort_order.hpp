#pragma once

#include <compare>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "prune/predicate.hpp"
#include "prune/zone.hpp"
#include "types/column_type.hpp"

namespace winnow {

/// A place in a sort order: a value for each of its keys, or only for as many of the first as are known.
using Key = std::vector<Cell>;

/// A zone's bounds on the keys of a sort order, or on its first keys.
using KeyBounds = std::span<const ColumnBounds>;

/// One key of an ORDER BY. "Better" is earlier in its order.
struct SortKey {
  Storage storage = Storage::kInt64;
  bool descending = false;
  bool nulls_first = false;

  bool Better(const Cell& a, const Cell& b) const;
  /// Passes the rows whose value in `column` is better than `value`.
  ColumnTest BetterThan(size_t column, const Cell& value) const;
  static ColumnTest SameAs(size_t column, const Cell& value);
};

/// The keys of an ORDER BY. Its predicates number their columns as the keys are numbered.
class SortOrder {
 public:
  SortOrder() = default;
  explicit SortOrder(std::vector<SortKey> keys) : keys_(std::move(keys)) {}

  size_t size() const { return keys_.size(); }
  const SortKey& operator[](size_t key) const { return keys_[key]; }
  SortOrder First(size_t keys) const;

  /// Compares by the keys that both have. Less is better.
  std::weak_ordering Compare(const Key& a, const Key& b) const;
  bool Better(const Key& a, const Key& b) const { return std::is_lt(Compare(a, b)); }

  /// Returns a key that no row of the zone is worse than. It ends before the first unknown or doubtful bound.
  Key Worst(KeyBounds bounds) const;
  /// Orders the results of `Worst`. Of two that tie, the longer is better, as a missing key may be as bad as any.
  bool HasBetterWorst(const Key& a, const Key& b) const;

  /// Returns a key that no row of the zone is better than. Unlike `Worst`, it uses doubtful bounds too.
  Key Best(KeyBounds bounds) const { return BestOf(bounds, /*minds_nans=*/true); }
  /// Is like `Best`, but ignores a possible NaN. So it serves to order the visits to zones, and proves nothing.
  Key LikelyBestKey(KeyBounds bounds) const { return BestOf(bounds, /*minds_nans=*/false); }
  /// Orders the results of `Best` and `LikelyBestKey`. Of two that tie, the shorter is better, as a missing key may
  /// be as good as any.
  bool HasBetterBest(const Key& a, const Key& b) const;

  /// Passes the rows better than `boundary`, and with `or_equal` those that tie with it.
  Predicate BetterThan(const Key& boundary, bool or_equal) const;

 private:
  Key BestOf(KeyBounds bounds, bool minds_nans) const;

  std::vector<SortKey> keys_;
};

/// A zone whose columns are sort keys.
class KeyZone final : public Zone {
 public:
  explicit KeyZone(KeyBounds bounds) : bounds_(bounds) {}

  ColumnBounds Bounds(size_t key) const override { return key < bounds_.size() ? bounds_[key] : ColumnBounds{}; }

 private:
  KeyBounds bounds_;
};

}  // namespace winnow
