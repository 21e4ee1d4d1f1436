#pragma once

#include <cstddef>
#include <vector>

#include "scan/backoff.hpp"
#include "scan/read/row_matcher.hpp"
#include "scan/top_n/ranking.hpp"

namespace winnow {

/// Finds the rows that beat their own group's boundary, by their key columns alone. For one thread.
class GroupFilter {
 public:
  GroupFilter(const ScanContext& context, const Ranking& ranking);

  /// Returns the `rows` that may win under any ordering, in a zone with these `bounds`. The result is valid until the
  /// next call.
  RowSet Select(RowGroupReader& reader, RowMatcher& matcher, RowSet rows, KeyBounds bounds);

 private:
  struct Test {
    std::vector<size_t> columns;  ///< The group keys, followed by the sort keys.
    GroupedKeys keys;
    HintThrottle throttle = {};
  };

  RowSet SelectFor(size_t number, RowGroupReader& reader, RowMatcher& matcher, RowSet rows, KeyBounds bounds);

  const Ranking& ranking_;
  std::vector<Test> tests_;  ///< One for each ordering.
  PositionBatch kept_for_ordering_;
  PositionBatch kept_;
};

}  // namespace winnow
