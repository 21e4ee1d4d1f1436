#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "prune/verdict.hpp"
#include "types/scalar.hpp"

namespace winnow {

/// A set of scalars, as the ascending points at which membership flips. Every comparison of a column with constants
/// is one, and so is every AND, OR and NOT of them. The default is the empty set.
class ValueSet {
 public:
  static ValueSet Everything() { return ValueSet().Complement(); }
  static ValueSet AtLeast(Scalar value);
  static ValueSet Above(Scalar value);
  static ValueSet AtMost(Scalar value) { return Above(std::move(value)).Complement(); }
  static ValueSet Below(Scalar value) { return AtLeast(std::move(value)).Complement(); }
  static ValueSet Between(Scalar least, Scalar most) {
    return AtLeast(std::move(least)).Intersection(AtMost(std::move(most)));
  }
  static ValueSet Of(std::vector<Scalar> values);
  /// Makes a set from points that ascend strictly: see `flips`.
  static ValueSet OfFlips(std::vector<Scalar> flips, bool starts_inside);
  static ValueSet StartingWith(const std::string& prefix);

  ValueSet Complement() const;
  ValueSet Union(const ValueSet& other) const;
  ValueSet Intersection(const ValueSet& other) const;

  bool Contains(const Scalar& value) const { return InsideAfter(FlipsUpTo(value)); }

  /// Returns how much of the closed range [lower, upper] is in the set. An absent bound leaves that side unlimited.
  Verdict Covers(const std::optional<Scalar>& lower, const std::optional<Scalar>& upper) const;

  /// Returns the members in ascending order, or nothing if there are more than `most`.
  std::optional<std::vector<Scalar>> Members(size_t most) const;

  /// A value is a member if the number of flips at or below it is odd, or even where `starts_inside`.
  const std::vector<Scalar>& flips() const { return flips_; }
  bool starts_inside() const { return starts_inside_; }

 private:
  size_t FlipsUpTo(const Scalar& value) const;
  bool InsideAfter(size_t flips) const { return starts_inside_ != (flips % 2 == 1); }

  bool starts_inside_ = false;
  std::vector<Scalar> flips_;
};

}  // namespace winnow
