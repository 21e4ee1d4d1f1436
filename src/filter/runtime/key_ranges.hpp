#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "prune/value_set.hpp"

namespace winnow {

/// A bounded number of ranges that hold all the values added. When there would be too many, the nearest are joined.
/// `Value` is `Int128` or `std::string`.
template <class Value>
class KeyRanges {
 public:
  explicit KeyRanges(size_t max_ranges) : max_ranges_(max_ranges) {}

  /// Adds the closed range [min, max]. `is_full` says that every value in it is a key.
  void Add(Value min, Value max, bool is_full);
  void Add(const KeyRanges& other);
  /// Whether a range holds `value`. It may miss recent additions, as it doesn't search the pending ones.
  template <class View>
  bool Holds(const View& value) const {
    const auto next = std::ranges::upper_bound(ranges_, value, std::less(), &Range::min);
    return next != ranges_.begin() && value <= std::prev(next)->max;
  }

  ValueSet Finish();
  /// Whether the ranges hold nothing but keys.
  bool is_exact() const { return is_exact_; }

 private:
  struct Range {
    Value min;
    Value max;
  };

  void Compact();

  size_t max_ranges_;
  std::vector<Range> ranges_;  ///< These ascend, and no two of them touch.
  std::vector<Range> pending_;
  bool is_exact_ = true;
};

extern template class KeyRanges<Int128>;
extern template class KeyRanges<std::string>;

// The next two classes gather single values into ranges, and both are much faster than sorting the values.

/// Looks each string up among the ranges, and adds it only if it is outside. Once the ranges are wide, few strings are.
class StringRanges {
 public:
  explicit StringRanges(size_t max_ranges) : ranges_(max_ranges) {}

  void Add(std::string_view value);
  KeyRanges<std::string>& Drain() { return ranges_; }

 private:
  KeyRanges<std::string> ranges_;
};

/// Divides the number line into aligned cells of `2^shift_` numbers, and keeps the min and max of each occupied cell in
/// a hash table. The cells grow wider whenever there would be too many.
class NumberRanges {
 public:
  explicit NumberRanges(size_t max_ranges) : ranges_(max_ranges) {}

  void Add(Int128 value);
  /// Moves all that it has gathered into the ranges.
  KeyRanges<Int128>& Drain();

 private:
  /// The narrowest cell has 64 numbers, so that one word can record exactly which of them are keys.
  static constexpr int kMinShift = 6;
  /// More cells would keep narrower gaps between keys, but make a hash table that is less likely to stay in the CPU's
  /// cache.
  static constexpr size_t kMaxCells = 2048;

  struct KeyExtent {
    Int128 min;
    Int128 max;
    uint64_t members = 0;  ///< Has a bit for each number of the cell, as long as `shift_` is `kMinShift`.
  };

  void EndRun();
  void Widen();
  void AddToCell(const KeyExtent& extent);

  KeyRanges<Int128> ranges_;
  std::optional<KeyExtent> run_;  ///< The latest numbers, as long as each repeats or follows the one before.
  std::vector<KeyExtent> cells_;
  /// Each slot holds an index into `cells_` plus one, or 0 if it is empty.
  std::vector<uint16_t> slots_ = std::vector<uint16_t>(4 * kMaxCells);
  int shift_ = kMinShift;
};

}  // namespace winnow
