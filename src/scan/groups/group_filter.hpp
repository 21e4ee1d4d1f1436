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

  /// Those of `rows` that may win for any ordering, in a zone with these `bounds`. Valid until the next call.
  RowSet Select(RowGroupReader& reader, RowMatcher& matcher, RowSet rows, KeyBounds bounds);

 private:
  struct Test {
    std::vector<size_t> columns;  ///< Those of the groups, and then of the order.
    GroupedKeys keys;
    HintThrottle throttle = {};
  };

  RowSet SelectFor(size_t number, RowGroupReader& reader, RowMatcher& matcher, RowSet rows, KeyBounds bounds);

  const Ranking& ranking_;
  std::vector<Test> tests_;  ///< By ordering.
  PositionBatch kept_for_ordering_;
  PositionBatch kept_;
};

}  // namespace winnow
