#include "prune/formula.hpp"

#include <algorithm>
#include <utility>

// A function that is monotonic in each argument takes its extremes at the corners of the box that their bounds span.
// NULL and NaN lie on no edge of that box, so each is a corner of its own.

namespace winnow {
namespace {

/// Corners multiply with each argument. Past this many, a zone is left unbounded to cap the cost of judging it.
constexpr size_t kMaxCalls = 256;

Scalar Shifted(const Scalar& value, Int128 by) { return by == 0 ? value : Scalar(std::get<Int128>(value) + by); }

/// Returns the values of one argument at which to evaluate the function, or none if nothing can be known.
std::vector<Cell> CornersOf(const Function& function, size_t index, const ColumnBounds& bounds) {
  const Function::Parameter& parameter = function.shape().parameters[index];
  std::vector<Cell> corners;
  if (bounds.may_have_values) {
    if (!bounds.lower || !bounds.upper || parameter.domain.Covers(bounds.lower, bounds.upper) != Verdict::kAll ||
        (!parameter.is_monotonic && (bounds.lower != bounds.upper || bounds.may_have_nans))) {
      return {};
    }
    if (bounds.lower == bounds.upper) {
      corners = {bounds.lower};
    } else {
      corners = {Shifted(*bounds.lower, -function.MarginAt(index, *bounds.lower)),
                 Shifted(*bounds.upper, function.MarginAt(index, *bounds.upper))};
      if (parameter.domain.Covers(corners[0], corners[1]) != Verdict::kAll) {
        return {};
      }
    }
    // A turn at either bound is a corner already. An absent turn compares below any bound, and so fails the first test.
    if (parameter.turn > bounds.lower && parameter.turn < bounds.upper) {
      corners.push_back(parameter.turn);
    }
    if (bounds.may_have_nans) {
      corners.emplace_back(Int128{kNanKey});
    }
  }
  if (bounds.may_have_nulls) {
    corners.emplace_back();
  }
  return corners;
}

/// Returns every combination of the corners, indexed by parameter and then by call.
std::vector<std::vector<Cell>> Combine(const std::vector<std::vector<Cell>>& corners, size_t calls) {
  std::vector<std::vector<Cell>> arguments(corners.size());
  for (size_t i = 0, period = 1; i < corners.size(); period *= corners[i++].size()) {
    arguments[i].reserve(calls);
    for (size_t call = 0; call < calls; ++call) {
      arguments[i].push_back(corners[i][call / period % corners[i].size()]);
    }
  }
  return arguments;
}

/// Returns the bounds of `results`. With `are_samples`, the rows also have arguments between the corners. A result that
/// is NULL, NaN or near infinity then makes the bounds unknown, unless it only passes on a NULL or NaN argument.
ColumnBounds Enclose(const Function::Shape& shape, std::span<const std::vector<Cell>> arguments,
                     const std::vector<Cell>& results, bool are_samples) {
  const Cell nan = Int128{kNanKey};
  ColumnBounds range{.may_have_values = false, .may_have_nulls = false};
  for (size_t call = 0; call < results.size(); ++call) {
    const Cell& result = results[call];
    const bool is_nan = shape.returns_float && result == nan;
    const bool is_odd = !result || (shape.returns_float && !FiniteFloats().Contains(*result));
    const auto passes_it_on = [&](const std::vector<Cell>& argument) { return argument[call] == result; };
    const bool is_explained = (!result || is_nan) && std::ranges::any_of(arguments, passes_it_on);
    if (are_samples && is_odd && !is_explained) {
      return {};
    }
    if (is_nan) {
      range.may_have_nans = true;
    } else {
      range.Widen(ColumnBounds::Exactly(result));
    }
  }
  if (are_samples && range.lower && range.upper) {
    range.lower = Shifted(*range.lower, -shape.slack);
    range.upper = Shifted(*range.upper, shape.slack);
  }
  range.may_have_values |= range.may_have_nans;
  return range;
}

}  // namespace

ColumnBounds Formula::RangeIn(const Zone& zone) const {
  if (!function) {
    return zone.Bounds(column);
  }
  std::vector<std::vector<Cell>> corners;
  size_t calls = 1;
  bool are_samples = false;
  bool is_doubtful = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ColumnBounds stated = arguments[i].RangeIn(zone);
    const ColumnBounds bounds = function->shape().parameters[i].takes_doubtful_bounds ? stated : stated.Proven();
    calls *= corners.emplace_back(CornersOf(*function, i, bounds)).size();
    if (calls == 0 || calls > kMaxCalls) {
      return {};
    }
    are_samples |= bounds.may_have_values && bounds.lower != bounds.upper;
    is_doubtful |= bounds.is_doubtful;
  }
  const auto combined = Combine(corners, calls);
  const auto results = function->Evaluate(combined);
  ColumnBounds range = results ? Enclose(function->shape(), combined, *results, are_samples) : ColumnBounds{};
  range.is_doubtful = is_doubtful;
  return range;
}

const ValueSet& FiniteFloats() {
  constexpr double kLargest = 1e300;  // Near the largest double, functions such as `round` overflow internally.
  static const ValueSet finite = ValueSet::Between(Int128{FloatKey(-kLargest)}, Int128{FloatKey(kLargest)});
  return finite;
}

}  // namespace winnow
