#pragma once

// The totals of a row group: for each combination of some columns' values, how many rows have it, and the count, min,
// max and sum of each column of numbers.

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "parquet/metadata/footer.hpp"
#include "parquet/read_context.hpp"

namespace winnow::index {

template <class T>
struct Total {
  uint32_t nulls = 0;
  // If all values are NULL, these are left as they are.
  T min = std::numeric_limits<T>::max();
  T max = std::numeric_limits<T>::lowest();
  T sum = 0;
};

/// One row group's totals, which point into their record. It throws a `FormatError` for a record that makes no sense.
class Totals {
 public:
  /// A column by which the rows are grouped.
  struct Key {
    size_t leaf = 0;
    std::vector<Cell> values;
    std::vector<uint32_t> codes;  ///< Has each group's position in `values`.
  };

  /// A column that is totalled.
  struct Measure {
    size_t leaf = 0;
    bool is_float = false;  ///< Its totals are `double`s, and otherwise `int64_t`s.
    bool has_sums = false;  ///< No value is too large to be multiplied by the row group's rows.
    std::string_view bytes;
  };

  Totals(std::string_view bytes, const parquet::Footer& footer, size_t row_group);

  const std::vector<uint32_t>& rows() const { return rows_; }  ///< Has an entry for each group.
  const std::vector<Key>& keys() const { return keys_; }
  const Key* FindKey(size_t leaf) const;
  const Measure* FindMeasure(size_t leaf) const;

  /// Returns each group's totals.
  template <class T>
  std::vector<Total<T>> Read(const Measure& measure) const;

 private:
  std::vector<uint32_t> rows_;
  std::vector<Key> keys_;
  std::vector<Measure> measures_;
};

/// Whether rows can be grouped by this leaf.
bool CanBeKeyOfTotals(const parquet::Leaf& leaf);

/// Reads a row group, and returns its totals' bytes. They are empty if it has too many groups to be worth keeping.
std::string ComputeTotals(const parquet::Footer& footer, size_t row_group, std::span<const size_t> key_leaves,
                          const parquet::ReadContext& context);

}  // namespace winnow::index
