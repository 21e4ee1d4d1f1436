#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "filter/value_filter.hpp"
#include "prune/sort_order.hpp"

namespace winnow {

/// Writes the values that one sort key has in `rows` to `out`.
using KeyReader = std::function<void(size_t key, RowSet rows, ColumnBatch& out)>;

/// Finds the rows that beat a boundary. A key is read only for the rows that tie on those before it. Immutable.
class KeyFilter {
 public:
  KeyFilter(const SortOrder& order, const Key& boundary);

  /// Lists in `out` the `rows` that are better than the boundary, and with `or_equal` those that tie with it. Returns
  /// how many. Only the first `keys` sort keys can be read, and a row that they leave undecided passes.
  size_t Select(RowSet rows, size_t keys, bool or_equal, const KeyReader& read, ColumnBatch& scratch,
                uint32_t* out) const;

 private:
  struct Level {
    ValueFilter better;
    ValueFilter same;
  };

  std::vector<Level> levels_;
};

}  // namespace winnow
