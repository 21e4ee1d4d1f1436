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
  explicit KeyRanges(size_t most) : most_(most) {}

  /// `is_full` says that each value in between was added too.
  void Add(Value least, Value most, bool is_full);
  void Add(const KeyRanges& other);
  /// It may miss what was added lately.
  template <class View>
  bool Holds(const View& value) const {
    const auto next = std::ranges::upper_bound(ranges_, value, std::less(), &Range::least);
    return next != ranges_.begin() && value <= std::prev(next)->most;
  }

  ValueSet Finish();
  /// Whether they hold nothing but the values added.
  bool is_exact() const { return is_exact_; }

 private:
  struct Range {
    Value least;
    Value most;
  };

  void Compact();

  size_t most_;
  std::vector<Range> ranges_;  ///< Ascending and apart.
  std::vector<Range> pending_;
  bool is_exact_ = true;
};

extern template class KeyRanges<Int128>;
extern template class KeyRanges<std::string>;

// The two ways to gather single values into ranges, each much faster than sorting them.

/// Looks each string up among the ranges. Once those cover much, few are new.
class StringRanges {
 public:
  explicit StringRanges(size_t most) : ranges_(most) {}

  void Add(std::string_view value);
  KeyRanges<std::string>& Drain() { return ranges_; }

 private:
  KeyRanges<std::string> ranges_;
};

/// Hashes numbers into aligned cells, which grow wider whenever there would be too many.
class NumberRanges {
 public:
  explicit NumberRanges(size_t most) : ranges_(most) {}

  void Add(Int128 value);
  /// Moves all that it has gathered into the ranges.
  KeyRanges<Int128>& Drain();

 private:
  static constexpr int kMinShift = 6;
  static constexpr size_t kMaxCells = 2048;

  struct Stretch {
    Int128 least;
    Int128 most;
    uint64_t members = 0;  ///< A bit for each number, while cells are that narrow.
  };

  void EndRun();
  void Widen();
  void AddToCell(const Stretch& stretch);

  KeyRanges<Int128> ranges_;
  std::optional<Stretch> run_;  ///< The last numbers, while each was the one before or the next.
  std::vector<Stretch> cells_;
  std::vector<uint16_t> slots_ = std::vector<uint16_t>(4 * kMaxCells);  ///< Each a place in `cells_`, plus one.
  int shift_ = kMinShift;
};

}  // namespace winnow
