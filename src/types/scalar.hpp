#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <variant>

namespace winnow {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

/// A value that isn't NULL, reduced to its place in its column's order. Every fixed-width type is an integer (floats
/// through `FloatKey`), and text and binary are unsigned bytes. Only scalars of one column are ever compared.
using Scalar = std::variant<Int128, std::string>;

/// A row's value in one column. `std::nullopt` stands for NULL.
using Cell = std::optional<Scalar>;

/// The `FloatKey` of every NaN. It is one more than that of infinity, as SQL sorts NaN above all numbers.
inline constexpr int64_t kNanKey = 0x7FF0'0000'0000'0001;

/// Returns an integer that sorts as SQL sorts `value`: the two zeros are equal, and NaN is the largest.
inline int64_t FloatKey(double value) {
  const auto bits = std::bit_cast<int64_t>(value);
  const int64_t magnitude = bits & std::numeric_limits<int64_t>::max();
  // Without the sign, IEEE 754 bits sort as their values do, and all those above infinity's are NaNs.
  if (magnitude >= kNanKey) {
    return kNanKey;
  }
  return bits < 0 ? -magnitude : magnitude;
}

/// Stands for -0.0 in a constant, which is a value that a table delivers without reading it, such as a partition's. It
/// is out of order, so a constant is compared only through `ColumnBounds::OfConstant`.
inline constexpr int64_t kNegativeZero = std::numeric_limits<int64_t>::min();

inline Scalar FloatConstant(double value) {
  return Int128{value == 0 && std::signbit(value) ? kNegativeZero : FloatKey(value)};
}

inline double FloatOfKey(int64_t key) {
  return key < 0 && key != kNegativeZero ? -std::bit_cast<double>(-key) : std::bit_cast<double>(key);
}

/// Returns the smallest scalar above `value`, or nothing if `value` is the largest.
std::optional<Scalar> Successor(Scalar value);

/// Returns the smallest string above all that start with `prefix`, or nothing if `prefix` is empty or all 0xFF.
std::optional<std::string> PrefixEnd(std::string prefix);

}  // namespace winnow
