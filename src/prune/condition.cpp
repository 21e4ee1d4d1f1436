#include "prune/condition.hpp"

#include <algorithm>
#include <utility>

namespace winnow {
namespace {

/// Returns a condition that is true inside `values`, false outside, and NULL for NULL.
Condition Membership(size_t column, const ValueSet& values) {
  return {.is_true = Predicate({.column = column, .values = values}),
          .is_false = Predicate({.column = column, .values = values.Complement()})};
}

ValueSet ValuesThat(Comparison comparison, const Scalar& constant) {
  switch (comparison) {
    case Comparison::kEqual:
      return ValueSet::Of({constant});
    case Comparison::kNotEqual:
      return ValueSet::Of({constant}).Complement();
    case Comparison::kLess:
      return ValueSet::Below(constant);
    case Comparison::kLessOrEqual:
      return ValueSet::AtMost(constant);
    case Comparison::kGreater:
      return ValueSet::Above(constant);
    case Comparison::kGreaterOrEqual:
      break;
  }
  return ValueSet::AtLeast(constant);
}

}  // namespace

Condition Condition::Opaque() { return {.is_true = Predicate::Opaque(), .is_false = Predicate::Opaque()}; }

Condition Condition::Constant(std::optional<bool> value) {
  return {.is_true = Predicate::Constant(value == true), .is_false = Predicate::Constant(value == false)};
}

Condition Condition::Compare(size_t column, Comparison comparison, const Cell& constant) {
  return constant ? Membership(column, ValuesThat(comparison, *constant)) : Constant(std::nullopt);
}

Condition Condition::CompareRows(std::span<const std::pair<size_t, Scalar>> fields, Comparison comparison) {
  if (fields.empty()) {
    // With no field left, the rows are equal, so the result is that of comparing any value with itself.
    return Constant(ValuesThat(comparison, Int128{0}).Contains(Int128{0}));
  }
  const auto& [column, constant] = fields.front();
  const ValueSet same = ValueSet::Of({constant});
  const Condition rest = CompareRows(fields.subspan(1), comparison);
  const auto outcome = [&, at = column](const ValueSet& deciding, const Predicate& if_same) {
    return Predicate::AnyOf({Predicate({.column = at, .values = deciding.Intersection(same.Complement())}),
                             Predicate::AllOf({Predicate({.column = at, .values = same}), if_same}),
                             Predicate::AllOf({IsNull(at).is_true, Predicate::Opaque()})});
  };
  const ValueSet passing = ValuesThat(comparison, constant);
  return {.is_true = outcome(passing, rest.is_true), .is_false = outcome(passing.Complement(), rest.is_false)};
}

Condition Condition::In(size_t column, const std::vector<Cell>& constants) {
  std::vector<Scalar> values;
  for (const auto& constant : constants) {
    if (constant) {
      values.push_back(*constant);
    }
  }
  const bool has_null = values.size() < constants.size();
  Condition in = Membership(column, ValueSet::Of(std::move(values)));
  if (has_null) {
    in.is_false = Predicate::Constant(false);  // With a NULL in the list, an unlisted value gives NULL, never false.
  }
  return in;
}

Condition Condition::StartsWith(size_t column, const std::string& prefix) {
  return Membership(column, ValueSet::StartingWith(prefix));
}

Condition Condition::Like(size_t column, const std::string& pattern, std::optional<char> escape) {
  if (escape == '%' || escape == '_') {
    return Opaque();
  }
  std::string prefix;
  size_t next = 0;
  for (; next < pattern.size() && pattern[next] != '%' && pattern[next] != '_'; ++next) {
    next += static_cast<size_t>(pattern[next] == escape);
    if (next == pattern.size()) {
      return Opaque();  // The host raises the error.
    }
    prefix.push_back(pattern[next]);
  }
  if (next == pattern.size()) {
    return Compare(column, Comparison::kEqual, prefix);
  }
  if (pattern.find_first_not_of('%', next) == std::string::npos) {
    return StartsWith(column, prefix);
  }
  return prefix.empty() ? Opaque() : And({StartsWith(column, prefix), Opaque()});
}

Condition Condition::LikeInAnyCase(size_t column, const std::string& pattern) {
  const auto is_caseless = [](char c) { return c >= ' ' && c < 'A' && c != '%'; };
  const std::string prefix(pattern.begin(), std::ranges::find_if_not(pattern, is_caseless));
  return prefix.empty() ? Opaque() : And({StartsWith(column, prefix), Opaque()});
}

Condition Condition::IsNotDistinct(size_t column, const Cell& constant) {
  const ValueSet same = constant ? ValueSet::Of({*constant}) : ValueSet();
  return {.is_true = Predicate({.column = column, .values = same, .null_passes = !constant}),
          .is_false = Predicate({.column = column, .values = same.Complement(), .null_passes = constant.has_value()})};
}

Condition Condition::Not(Condition condition) {
  std::swap(condition.is_true, condition.is_false);
  return condition;
}

Condition Condition::And(std::vector<Condition> parts) {
  std::vector<Predicate> trues;
  std::vector<Predicate> falses;
  for (Condition& part : parts) {
    trues.push_back(std::move(part.is_true));
    falses.push_back(std::move(part.is_false));
  }
  return {.is_true = Predicate::AllOf(std::move(trues)), .is_false = Predicate::AnyOf(std::move(falses))};
}

Condition Condition::Or(std::vector<Condition> parts) {
  for (Condition& part : parts) {
    part = Not(std::move(part));
  }
  return Not(And(std::move(parts)));
}

}  // namespace winnow
