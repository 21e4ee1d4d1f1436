#pragma once

// Integer arithmetic for decimals and times, in 128 bits so that intermediate results have room.

#include <cstdint>

#include "types/scalar.hpp"

namespace winnow {

inline constexpr int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr Int128 kNanosPerDay = 86'400'000'000'000;

inline Int128 PowerOfTen(int exponent) { return exponent <= 0 ? 1 : 10 * PowerOfTen(exponent - 1); }
/// Rounds toward negative infinity. `b` must be positive.
inline Int128 FloorDivide(Int128 a, Int128 b) { return a / b - static_cast<int>(a % b < 0); }
/// Returns the nanoseconds since the last midnight, also for a time before the epoch.
inline Int128 WithinDay(Int128 nanos) { return nanos - FloorDivide(nanos, kNanosPerDay) * kNanosPerDay; }

}  // namespace winnow
