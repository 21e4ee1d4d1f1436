#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "filter/keys/key_filter.hpp"
#include "prune/sort_order.hpp"

namespace winnow {

/// Holds the sort keys of a batch of rows, and compares the rows without making a `Key` of each.
class KeyBatch {
 public:
  explicit KeyBatch(const SortOrder& order);

  void Read(RowSet rows, const KeyReader& read);

  /// Compares the rows at two positions in the batch. Less is better.
  std::weak_ordering Compare(size_t a, size_t b) const {
    for (const Column& column : columns_) {
      if (const auto order = column.compare(column, a, b); std::is_neq(order)) {
        return order;
      }
    }
    return std::weak_ordering::equivalent;
  }

  Key At(size_t position) const;

 private:
  struct Column {
    SortKey key;
    std::weak_ordering (*compare)(const Column& column, size_t a, size_t b) = nullptr;
    ColumnBatch values = {};
  };

  template <class T>
  static std::weak_ordering CompareAs(const Column& column, size_t a, size_t b);

  std::vector<Column> columns_;
};

}  // namespace winnow
