#include "prune/domains.hpp"

#include <algorithm>
#include <limits>

namespace winnow {

ValueSet OrdinaryTimes(Int128 day, bool is_zoned) {
  constexpr Int128 kFirstDay = -719'162;
  constexpr Int128 kEndDay = 2'932'897;
  constexpr Int128 kInfinity = std::numeric_limits<int64_t>::max();
  const Int128 spare_days = is_zoned ? 1 : 0;  // A year starts at another instant in local time.
  return ValueSet::Between(std::max(1 - kInfinity, (kFirstDay + spare_days) * day),
                           std::min(kInfinity, (kEndDay - spare_days) * day) - 1);
}

ValueSet WithoutZero(const ValueSet& values) { return values.Intersection(ValueSet::Of({Int128{0}}).Complement()); }

}  // namespace winnow
