#include "prune/sort_key.hpp"

namespace winnow {
namespace {

KeyBound AtNull() { return {.is_known = true}; }
KeyBound At(const std::optional<Scalar>& bound) { return {.is_known = bound.has_value(), .value = bound}; }

}  // namespace

bool SortKey::Better(const KeyValue& a, const KeyValue& b) const {
  if (!a || !b) {
    return nulls_first ? !a && b : a && !b;
  }
  return descending ? *b < *a : *a < *b;
}

KeyBound SortKey::Worst(const ColumnBounds& bounds) const {
  if (!bounds.may_have_values) {
    return bounds.may_have_nulls ? AtNull() : KeyBound{};
  }
  if (bounds.may_have_nulls && !nulls_first) {
    return AtNull();
  }
  if (descending) {
    return At(bounds.lower);  // A NaN is better than any lower bound.
  }
  return bounds.may_have_nans ? At(Int128{kNanKey}) : At(bounds.upper);
}

KeyBound SortKey::Promise(const ColumnBounds& bounds) const {
  if (!bounds.may_have_values || (bounds.may_have_nulls && nulls_first)) {
    return AtNull();
  }
  return At(descending ? bounds.upper : bounds.lower);
}

bool SortKey::MorePromising(const KeyBound& a, const KeyBound& b) const {
  return a.is_known && b.is_known ? Better(a.value, b.value) : !a.is_known && b.is_known;
}

ColumnTest SortKey::BetterThan(const KeyValue& boundary, bool or_equal) const {
  if (!boundary) {
    return {.column = column, .values = nulls_first ? ValueSet() : ValueSet::Everything(), .null_passes = or_equal};
  }
  const auto above = or_equal ? ValueSet::AtLeast : ValueSet::Above;
  const auto below = or_equal ? ValueSet::AtMost : ValueSet::Below;
  return {.column = column, .values = (descending ? above : below)(*boundary), .null_passes = nulls_first};
}

}  // namespace winnow
