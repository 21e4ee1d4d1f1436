#pragma once

#include <cstddef>
#include <cstdint>

#include "duckdb/expressions/expressions.hpp"
#include "prune/formula.hpp"

namespace winnow::host {

/// How far apart two times must lie for a function of them to be sure to keep their order.
enum class Margin : uint8_t {
  kNone,
  kNearClockChange,  ///< The function uses the session's local time, and needs a margin where clocks change.
  kAlways,           ///< The function uses another time zone, or adds months or local days.
};

/// What is known of the outermost call of an expression.
struct CallShape {
  std::vector<Function::Parameter> parameters;  ///< By operand.
  Margin margin = Margin::kNone;
  Int128 slack = 0;
};

/// Returns in which operands a call is monotonic, and under what conditions.
CallShape ShapeOf(db::ClientContext& context, const db::Expression& call);

/// Describes a parameter of this type in which the function is not known to be monotonic.
Function::Parameter ArbitraryParameter(const db::LogicalType& type);

/// Returns the length of a day in the units of a date or timestamp type, or 0 for any other type.
Int128 OneDayIn(const db::LogicalType& type);

}  // namespace winnow::host
