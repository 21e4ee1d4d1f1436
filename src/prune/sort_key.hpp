#pragma once

#include <cstddef>
#include <optional>

#include "prune/predicate.hpp"
#include "prune/zone.hpp"

namespace winnow {

/// A row's value in a sort key. Absent is NULL.
using KeyValue = std::optional<Scalar>;

/// A place in a sort order that a zone's bounds vouch for, unless they are unknown.
struct KeyBound {
  bool is_known = false;
  KeyValue value = {};
};

/// One column of an ORDER BY. "Better" is earlier in its order.
struct SortKey {
  size_t column = 0;
  bool descending = false;
  bool nulls_first = false;

  bool Better(const KeyValue& a, const KeyValue& b) const;

  /// No row of the zone is worse than this.
  KeyBound Worst(const ColumnBounds& bounds) const;

  /// The best that the zone is likely to hold. It leaves out a possible NaN, so it orders visits and proves nothing.
  KeyBound Promise(const ColumnBounds& bounds) const;
  /// Zones that promise nothing known come first, as they have to be read in any case.
  bool MorePromising(const KeyBound& a, const KeyBound& b) const;

  /// Passes the rows better than `boundary`, and with `or_equal` those that tie with it.
  ColumnTest BetterThan(const KeyValue& boundary, bool or_equal) const;
};

}  // namespace winnow
