#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "types/column_type.hpp"
#include "types/column_writer.hpp"

namespace winnow {

/// Synthetic rows that all have one value, or NULL.
struct ValueRun {
  uint64_t bits = 0;  ///< Those of an `int64_t` or a `double`.
  uint32_t rows = 0;
  bool is_null = false;
};

/// The count, sum, min and max of one column in each of some groups, as far as they are wanted. For one thread.
class GroupTotals {
 public:
  struct Wanted {
    bool sum = false;
    bool min = false;
    bool max = false;

    bool any() const { return sum || min || max; }
  };
  /// With this many rows of values that `Load` accepts, a sum of integers fits 64 bits.
  static constexpr uint32_t kMostRows = 1 << 22;
  /// These hold the min, the max, three that share the rest of the sum, and the NULLs.
  using Runs = std::array<ValueRun, 6>;

  static bool Supports(Storage storage);
  GroupTotals(Storage storage, Wanted wanted, size_t groups);

  /// Takes a batch for `Add`. Returns false if a value is too large to be summed here, or is a float that isn't finite.
  bool Load(const ColumnBatch& batch);
  /// Takes a batch without NULLs as its codes, for an `Add` with groups. The dictionary's values have 64 bits, and it
  /// must be the same each time. Returns false if `Load` would refuse any of them.
  bool LoadCodes(std::span<const uint8_t> dictionary, std::span<const uint32_t> codes);
  /// Returns the min and max of the loaded batch of integers, unless it has a NULL.
  std::optional<std::pair<int64_t, int64_t>> LoadedRange() const;
  /// Adds each value of the loaded batch to the group that `groups` gives for it, or without `groups` to the first.
  void Add(const uint32_t* groups);

  /// Returns `rows` synthetic values that have the wanted totals of some neighbouring groups, and empties those groups.
  /// No value lies outside the groups' min and max, and a sum of integers is exact. Unused runs have no rows.
  Runs Take(size_t first_group, size_t groups, uint32_t rows);
  /// Does as `Take` for the given totals, which are of `int64_t`s or `double`s. `rows` includes the `nulls`.
  template <class T>
  static Runs RunsOf(Wanted wanted, uint32_t rows, uint32_t nulls, T sum, T min, T max);

  /// Writes synthetic values in a column's own storage.
  static void Write(Storage storage, std::span<const ValueRun> values, ColumnWriter& out);

 private:
  template <class T>
  struct Columns {
    std::span<const T> loaded;
    std::vector<T> widened;  ///< Holds the loaded values, unless the batch has them as they are needed.
    std::vector<T> sums;
    std::vector<T> minima;
    std::vector<T> maxima;
  };

  template <class Visit>
  decltype(auto) WithColumns(const Visit& visit) {
    return storage_ == Storage::kDouble ? visit(floats_) : visit(integers_);
  }

  bool CanTotal(std::span<const uint8_t> values) const;

  Storage storage_;
  Wanted wanted_;
  // Each has one more group at its end, which takes the values under NULLs.
  Columns<int64_t> integers_;
  Columns<double> floats_;
  std::vector<uint32_t> nulls_;
  const ColumnBatch* batch_ = nullptr;
  bool has_nulls_ = false;
  const uint8_t* dictionary_ = nullptr;  ///< Is set once its values have been checked.
  std::span<const uint32_t> codes_;      ///< Is empty unless the batch was loaded as codes.
};

/// Makes one synthetic row for each stretch of a group's `rows` in which no column's value changes, and so uses up the
/// runs. For each row it appends a weight, and calls `add(column, value)` for each column.
template <class Add>
void AlignRuns(std::span<GroupTotals::Runs> columns, uint32_t rows, std::vector<uint32_t>& weights, const Add& add) {
  const auto current = [](GroupTotals::Runs& runs) -> ValueRun& {
    return *std::ranges::find_if(runs, [](const ValueRun& run) { return run.rows > 0; });
  };
  while (rows > 0) {
    uint32_t weight = rows;
    for (GroupTotals::Runs& runs : columns) {
      weight = std::min(weight, current(runs).rows);
    }
    for (size_t i = 0; i < columns.size(); ++i) {
      ValueRun& run = current(columns[i]);
      add(i, run);
      run.rows -= weight;
    }
    weights.push_back(weight);
    rows -= weight;
  }
}

}  // namespace winnow
