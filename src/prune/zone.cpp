#include "prune/zone.hpp"

#include <utility>

namespace winnow {

ColumnBounds ColumnBounds::Exactly(const Cell& value) {
  return {.lower = value, .upper = value, .may_have_values = value.has_value(), .may_have_nulls = !value};
}

ColumnBounds ColumnBounds::OfConstant(const ColumnType& type, const Cell& value) {
  return type.is_float() && value == Cell(Int128{kNegativeZero}) ? Exactly(Int128{0}) : Exactly(value);
}

ColumnBounds ColumnBounds::Between(Scalar lower, Scalar upper) {
  return {.lower = std::move(lower), .upper = std::move(upper), .may_have_nulls = false};
}

size_t ColumnBounds::memory_used() const {
  const auto text_of = [](const Cell& bound) {
    const auto* text = bound ? std::get_if<std::string>(&*bound) : nullptr;
    return text == nullptr ? 0 : text->capacity();
  };
  return sizeof(ColumnBounds) + text_of(lower) + text_of(upper);
}

void ColumnBounds::Widen(const ColumnBounds& other) {
  is_doubtful |= other.is_doubtful;
  may_have_nulls |= other.may_have_nulls;
  may_have_nans |= other.may_have_nans;
  if (!other.may_have_values) {
    return;
  }
  // If a bound of either zone is unknown, so is that of their union.
  if (!may_have_values || !other.lower || (lower && *other.lower < *lower)) {
    lower = other.lower;
  }
  if (!may_have_values || !other.upper || (upper && *other.upper > *upper)) {
    upper = other.upper;
  }
  may_have_values = true;
}

void ColumnBounds::Narrow(const ColumnBounds& outer) {
  // Bounds allow NaN if they flag it or have no upper bound, and a NaN row needs both to allow it: the first two terms.
  // If both allow it and neither flags it, neither has an upper bound, so the result allows it with no flag. The third
  // term leaves the flag off in that case, which keeps it off columns that are not floats.
  may_have_nans =
      (may_have_nans || !upper) && (outer.may_have_nans || !outer.upper) && (may_have_nans || outer.may_have_nans);
  is_doubtful |= outer.is_doubtful;
  may_have_values &= outer.may_have_values;
  may_have_nulls &= outer.may_have_nulls;
  if (outer.lower && (!lower || *outer.lower > *lower)) {
    lower = outer.lower;
  }
  if (outer.upper && (!upper || *outer.upper < *upper)) {
    upper = outer.upper;
  }
}

}  // namespace winnow
