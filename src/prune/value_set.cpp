#include "prune/value_set.hpp"

#include <algorithm>
#include <utility>

namespace winnow {
namespace {

/// Returns how many scalars lie in [first, end), or nothing if infinitely many do.
std::optional<UInt128> CountBetween(const Scalar& first, const Scalar& end) {
  if (const auto* number = std::get_if<Int128>(&first)) {
    return static_cast<UInt128>(std::get<Int128>(end)) - static_cast<UInt128>(*number);
  }
  const auto& shorter = std::get<std::string>(first);
  const auto& longer = std::get<std::string>(end);
  // A string's successor is itself plus a zero byte, so only an `end` that adds nothing but zeros is ever reached.
  const bool adds_zeros =
      longer.starts_with(shorter) && longer.find_first_not_of('\0', shorter.size()) == std::string::npos;
  return adds_zeros ? std::optional<UInt128>(longer.size() - shorter.size()) : std::nullopt;
}

}  // namespace

ValueSet ValueSet::AtLeast(Scalar value) {
  ValueSet set;
  set.flips_.push_back(std::move(value));
  return set;
}

ValueSet ValueSet::Above(Scalar value) {
  // No scalar lies between a value and its successor, so "above the value" is "at least the successor".
  auto next = Successor(std::move(value));
  return next ? AtLeast(std::move(*next)) : ValueSet();
}

ValueSet ValueSet::Of(std::vector<Scalar> values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  ValueSet set;
  for (const Scalar& value : values) {
    if (!set.flips_.empty() && set.flips_.back() == value) {
      set.flips_.pop_back();  // It extends the range before it.
    } else {
      set.flips_.push_back(value);
    }
    if (auto next = Successor(value)) {
      set.flips_.push_back(std::move(*next));
    }
  }
  return set;
}

ValueSet ValueSet::OfFlips(std::vector<Scalar> flips, bool starts_inside) {
  ValueSet set;
  set.flips_ = std::move(flips);
  set.starts_inside_ = starts_inside;
  return set;
}

ValueSet ValueSet::StartingWith(const std::string& prefix) {
  ValueSet set = AtLeast(prefix);
  if (auto end = PrefixEnd(prefix)) {
    set.flips_.emplace_back(std::move(*end));
  }
  return set;
}

ValueSet ValueSet::Complement() const {
  ValueSet set = *this;
  set.starts_inside_ = !starts_inside_;
  return set;
}

ValueSet ValueSet::Union(const ValueSet& other) const {
  ValueSet set;
  set.starts_inside_ = starts_inside_ || other.starts_inside_;
  size_t mine = 0;
  size_t theirs = 0;
  while (mine < flips_.size() || theirs < other.flips_.size()) {
    const bool mine_is_next =
        theirs == other.flips_.size() || (mine < flips_.size() && flips_[mine] < other.flips_[theirs]);
    const Scalar& next = mine_is_next ? flips_[mine] : other.flips_[theirs];
    mine += static_cast<size_t>(mine < flips_.size() && flips_[mine] == next);
    theirs += static_cast<size_t>(!mine_is_next);
    if ((InsideAfter(mine) || other.InsideAfter(theirs)) != set.InsideAfter(set.flips_.size())) {
      set.flips_.push_back(next);
    }
  }
  return set;
}

ValueSet ValueSet::Intersection(const ValueSet& other) const {
  return Complement().Union(other.Complement()).Complement();
}

size_t ValueSet::FlipsUpTo(const Scalar& value) const {
  return std::ranges::upper_bound(flips_, value) - flips_.begin();
}

Verdict ValueSet::Covers(const std::optional<Scalar>& lower, const std::optional<Scalar>& upper) const {
  const size_t at_lower = lower ? FlipsUpTo(*lower) : 0;
  const size_t at_upper = upper ? FlipsUpTo(*upper) : flips_.size();
  if (at_lower != at_upper) {
    return Verdict::kSome;
  }
  // No flip lies in (lower, upper], so every value of the range is on the same side as `lower`.
  return InsideAfter(at_lower) ? Verdict::kAll : Verdict::kNone;
}

std::optional<std::vector<Scalar>> ValueSet::Members(size_t most) const {
  if (starts_inside_ || flips_.size() % 2 == 1) {
    return std::nullopt;
  }
  UInt128 count = 0;
  for (size_t i = 0; i < flips_.size(); i += 2) {
    const auto size = CountBetween(flips_[i], flips_[i + 1]);
    if (!size || *size > most - count) {
      return std::nullopt;
    }
    count += *size;
  }
  std::vector<Scalar> members;
  members.reserve(static_cast<size_t>(count));
  for (size_t i = 0; i < flips_.size(); i += 2) {
    for (std::optional value = flips_[i]; value && *value < flips_[i + 1]; value = Successor(std::move(*value))) {
      members.push_back(*value);
    }
  }
  return members;
}

}  // namespace winnow
