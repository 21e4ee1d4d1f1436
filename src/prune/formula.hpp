#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "prune/value_set.hpp"
#include "prune/zone.hpp"

namespace winnow {

/// A deterministic function, and what is known of its shape. Thread-safe.
class Function {
 public:
  struct Parameter {
    /// Whether the result never turns round as this argument grows and the others are held, whichever way it goes.
    /// Any other argument has to be constant in a zone.
    bool is_monotonic = false;
    /// Nothing is known of an argument that may lie outside: it may be a divisor's zero, or an infinity. That of a
    /// float leaves out NaN, which is tried apart.
    ValueSet domain = ValueSet::Everything();
    /// The one place at which the result does turn round, as that of `abs` does at zero.
    std::optional<Scalar> turn = {};
    /// Whether doubtful bounds on the argument count, as they do where the host's own reader prunes by this function.
    bool takes_doubtful_bounds = false;
  };

  struct Shape {
    std::vector<Parameter> parameters;
    bool returns_float = false;
    /// By how much rounding may put two results in the wrong order.
    Int128 slack = 0;
  };

  explicit Function(Shape shape) : shape_(std::move(shape)) {}
  virtual ~Function() = default;

  const Shape& shape() const { return shape_; }

  /// The results for `arguments[parameter][call]`, or nothing if any of the calls fails.
  virtual std::optional<std::vector<Cell>> Evaluate(std::span<const std::vector<Cell>> arguments) const = 0;

  /// Some functions are monotonic only between arguments that lie this far apart, as local time is where clocks go
  /// back.
  virtual Int128 MarginAt(size_t /*parameter*/, const Scalar& /*argument*/) const { return 0; }

 private:
  Shape shape_;
};

/// An expression over a zone's columns: a call, or else a column.
struct Formula {
  size_t column = 0;
  std::shared_ptr<const Function> function = {};
  std::vector<Formula> arguments = {};

  /// What the expression may come to in the zone's rows. An overflow or error at a bound means unknown.
  ColumnBounds RangeIn(const Zone& zone) const;

  /// Calls `visit(column, is_monotonic)`. A column in which the formula isn't monotonic counts only where it is
  /// constant.
  template <class Visit>
  void ForEachColumn(const Visit& visit, bool is_monotonic = true) const {
    if (!function) {
      visit(column, is_monotonic);
    }
    for (size_t i = 0; i < arguments.size(); ++i) {
      arguments[i].ForEachColumn(visit, is_monotonic && function->shape().parameters[i].is_monotonic);
    }
  }
};

/// The floats that are neither NaN nor anywhere near an infinity.
const ValueSet& FiniteFloats();

}  // namespace winnow
