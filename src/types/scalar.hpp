#pragma once

#include <bit>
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

/// A row's value in one column. Absent is NULL.
using Cell = std::optional<Scalar>;

/// All NaNs are equal to each other and above infinity.
inline constexpr int64_t kNanKey = 0x7FF0'0000'0000'0001;

/// An integer that sorts as SQL sorts `value`: the two zeros are one, and NaN is the largest.
inline int64_t FloatKey(double value) {
  const auto bits = std::bit_cast<int64_t>(value);
  const int64_t magnitude = bits & std::numeric_limits<int64_t>::max();
  if (magnitude >= kNanKey) {
    return kNanKey;
  }
  return bits < 0 ? -magnitude : magnitude;
}

inline double FloatOfKey(int64_t key) { return key < 0 ? -std::bit_cast<double>(-key) : std::bit_cast<double>(key); }

/// The least scalar above `value`, unless it is the largest.
std::optional<Scalar> Successor(Scalar value);

/// The least string above all that start with `prefix`, unless there is none.
std::optional<std::string> PrefixEnd(std::string prefix);

}  // namespace winnow
