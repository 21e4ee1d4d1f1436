#pragma once

// The values within which a host's functions can be relied on to be monotonic, and the margins that clocks and
// calendars need. Both hosts build their `Function::Parameter`s from these.

#include "prune/value_set.hpp"

namespace winnow {

/// Local time runs backwards when clocks go back, which they have done by up to a day. So a function of local time
/// keeps the order only of instants that lie this far apart.
inline constexpr Int128 kClockMarginDays = 2;
/// The margin for adding months, which can move the last four days of a month to one day and so reorder their times.
inline constexpr Int128 kMonthMarginDays = 5;

/// Returns the dates or times of the years 1 to 9999, for a type in which a day is `day` units. That leaves out the
/// infinities, the years that count backwards, and those of five digits.
ValueSet OrdinaryTimes(Int128 day, bool is_zoned);

/// Returns the values without zero, at which a division fails, and whose two signs are one `Scalar`.
ValueSet WithoutZero(const ValueSet& values);

}  // namespace winnow
