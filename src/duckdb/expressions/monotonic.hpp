#pragma once

#include <cstddef>
#include <cstdint>

#include "duckdb/expressions/expressions.hpp"
#include "prune/formula.hpp"

namespace winnow::host {

/// How far apart two times must lie for a function of them to be sure to keep their order.
enum class Margin : uint8_t {
  kNone,
  kNearClockChange,  ///< It goes by the session's local time.
  kAlways,           ///< It goes by another zone, or adds months or local days.
};

/// What is known of the outermost call of an expression.
struct CallShape {
  std::vector<Function::Parameter> parameters;  ///< By operand.
  Margin margin = Margin::kNone;
  Int128 slack = 0;
};

CallShape ShapeOf(db::ClientContext& context, const db::Expression& call);

/// A parameter of this type in which the function may do anything.
Function::Parameter ArbitraryParameter(const db::LogicalType& type);

/// In the units of a date or timestamp type, or 0 for any other.
Int128 OneDayIn(const db::LogicalType& type);

}  // namespace winnow::host
