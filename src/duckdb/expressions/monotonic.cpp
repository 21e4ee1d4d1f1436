#include "duckdb/expressions/monotonic.hpp"

#include <algorithm>
#include <limits>
#include <string_view>

// DuckDB declares in which arguments many of its functions are monotonic. This adds those that it leaves out, and the
// conditions under which each claim holds.

#include "prune/domains.hpp"

namespace winnow::host {
namespace {

using Id = db::LogicalTypeId;
using Type = db::ExpressionType;
using Operands = std::vector<const db::Expression*>;

/// The C library's functions and the casts from decimals aren't rounded correctly, but never miss by this much. A range
/// is widened by it, which costs next to no skipping.
constexpr Int128 kUnitsInLastPlace = 4;

bool IsZoned(const db::LogicalType& type) { return type.id() == Id::TIMESTAMP_TZ || type.id() == Id::TIMESTAMP_TZ_NS; }
bool IsTime(const db::LogicalType& type) { return OneDayIn(type) != 0; }

ValueSet OrdinaryValues(const db::LogicalType& type, bool is_zoned) {
  if (IsTime(type)) {
    return OrdinaryTimes(OneDayIn(type), is_zoned);
  }
  return type.IsFloating() ? FiniteFloats() : ValueSet::Everything();
}

/// Whether text in this format sorts as its times do: the year comes first, and no unit is left out before the last.
bool IsSortableFormat(std::string_view format) {
  std::string_view units = "YmdHMSf";
  for (size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 2)) {
    const std::string_view specifier = format.substr(at + 1, 1);
    if (units == "f" && (specifier == "g" || specifier == "n")) {
      units = "";
    } else if (!specifier.empty() && units.starts_with(specifier)) {
      units.remove_prefix(1);
    } else if (specifier != "%") {
      return false;
    }
  }
  return true;
}

const db::Value* FindInterval(const Operands& operands, size_t from = 0) {
  for (size_t i = from; i < operands.size(); ++i) {
    if (operands[i]->GetReturnType().id() == Id::INTERVAL) {
      return AsLiteral(*operands[i]);
    }
  }
  return nullptr;
}

bool HasText(const db::Expression& operand, bool (*holds)(std::string_view)) {
  const db::Value* text = AsLiteral(operand);
  return text != nullptr && text->type().id() == Id::VARCHAR && holds(db::StringValue::Get(*text));
}

bool KeepsOrder(const db::LogicalType& from, const db::LogicalType& to) {
  return ((from.IsNumeric() || from.id() == Id::BOOLEAN) && to.IsNumeric()) || (IsTime(from) && IsTime(to)) ||
         (from.id() == Id::DATE && to.id() == Id::VARCHAR);
}

/// Whether a call only compares its operands or gives one of them, and so is monotonic whatever their type.
bool OnlyCompares(const db::Expression& call) {
  const Type type = call.GetExpressionType();
  const auto* function = As<db::BoundFunctionExpression>(call);
  return type == Type::OPERATOR_COALESCE || type == Type::COMPARE_LESSTHAN || type == Type::COMPARE_GREATERTHAN ||
         type == Type::COMPARE_LESSTHANOREQUALTO || type == Type::COMPARE_GREATERTHANOREQUALTO ||
         (function != nullptr && IsOneOf(function->Function().GetName(), {"greatest", "least"}));
}

bool IsMonotonicIn(const db::BoundFunctionExpression& call, const Operands& operands, size_t operand) {
  const db::Identifier& name = call.Function().GetName();
  const db::LogicalType& type = operands[operand]->GetReturnType();
  if (db::BoundCastExpression::IsCast(call)) {
    return KeepsOrder(type, call.GetReturnType());
  }
  if (type.IsNumeric() && call.GetReturnType().IsNumeric() &&
      (operands.size() == 1 ? IsOneOf(name, {"abs", "@", "sign"}) : IsOneOf(name, {"*", "/", "//"}))) {
    return true;
  }
  if (IsTime(type)) {
    if (operands.size() == 1 &&
        IsOneOf(name, {"year", "isoyear", "decade", "century", "millennium", "epoch", "julian", "last_day"})) {
      return true;
    }
    if (IsOneOf(name, {"+", "-"}) && FindInterval(operands) != nullptr) {
      return true;
    }
    if (name == "strftime" && operands.size() == 2) {
      return HasText(*operands[1 - operand], IsSortableFormat);
    }
    if (name == "timezone" && operands.size() == 2) {
      return operand == 1;
    }
    // An offset of months moves days onto each other at the ends of months, both before and after the bucket is found.
    if (name == "time_bucket" && operands.size() == 3 && operands[2]->GetReturnType().id() == Id::INTERVAL) {
      const db::Value* offset = FindInterval(operands, 2);
      return offset != nullptr && db::IntervalValue::Get(*offset).months == 0;
    }
  }
  return type.id() != Id::VARCHAR && db::IsKnownMonotonic(call.Function().GetArgProperties(operand).monotonicity);
}

bool IsZoned(const db::BoundFunctionExpression& call, const Operands& operands) {
  const auto is_zoned = [](const db::Expression* operand) { return IsZoned(operand->GetReturnType()); };
  const bool goes_by_instant =
      IsOneOf(call.Function().GetName(), {"epoch", "epoch_ms", "epoch_us", "epoch_ns", "to_timestamp"});
  return !goes_by_instant && (is_zoned(&call) || std::ranges::any_of(operands, is_zoned));
}

Margin MarginOf(const db::BoundFunctionExpression& call, const Operands& operands) {
  const db::Identifier& name = call.Function().GetName();
  const bool is_zoned = IsZoned(call, operands);
  // A month after 30 January 23:00 is later than a month after 31 January 01:00.
  if (const db::Value* added = IsOneOf(name, {"+", "-"}) ? FindInterval(operands) : nullptr) {
    const db::interval_t interval = db::IntervalValue::Get(*added);
    return interval.months != 0 || (is_zoned && interval.days != 0) ? Margin::kAlways : Margin::kNone;
  }
  if (IsOneOf(name, {"date_sub", "datesub"})) {
    return Margin::kAlways;
  }
  if (!is_zoned) {
    return Margin::kNone;
  }
  const bool is_local = db::BoundCastExpression::IsCast(call) || operands.size() == 1 ||
                        IsOneOf(name, {"date_trunc", "datetrunc", "strftime"}) ||
                        (name == "time_bucket" && operands.size() == 2);
  return is_local ? Margin::kNearClockChange : Margin::kAlways;
}

Int128 SlackOf(const db::BoundFunctionExpression& call, const Operands& operands) {
  const bool is_exact =
      db::BoundCastExpression::IsCast(call)
          ? operands[0]->GetReturnType().id() != Id::DECIMAL && operands[0]->GetReturnType().id() != Id::HUGEINT
          : IsOneOf(call.Function().GetName(),
                    {"+", "-", "*", "/", "abs", "@", "ceil", "ceiling", "floor", "trunc", "round", "sqrt"});
  if (is_exact || !call.GetReturnType().IsFloating()) {
    return 0;
  }
  constexpr int kBitsThatFloatLacks = std::numeric_limits<double>::digits - std::numeric_limits<float>::digits;
  return kUnitsInLastPlace << (call.GetReturnType().id() == Id::FLOAT ? kBitsThatFloatLacks : 0);
}

bool HasGregorianCalendar(db::ClientContext& context) {
  db::Value calendar;
  return !context.TryGetCurrentSetting("Calendar", calendar) ||
         db::StringUtil::CIEquals(calendar.ToString(), "gregorian");
}

ValueSet AllButNan(const db::LogicalType& type) {
  return type.IsFloating() ? ValueSet::Below(Int128{kNanKey}) : ValueSet::Everything();
}

/// Whether DuckDB's own reader rules out row groups by the range of this call. It does so for arithmetic, for casts
/// and for the functions that declare their monotonicity, but not for text that they make, nor in a time zone.
bool IsPrunedByDuckDb(const db::BoundFunctionExpression& call, const Operands& operands, size_t operand) {
  return !IsZoned(call, operands) && call.GetReturnType().id() != Id::VARCHAR &&
         (db::BoundCastExpression::IsCast(call) || operands[operand]->GetReturnType().IsNumeric() ||
          db::IsKnownMonotonic(call.Function().GetArgProperties(operand).monotonicity));
}

}  // namespace

CallShape ShapeOf(db::ClientContext& context, const db::Expression& call) {
  Operands operands;
  CallShape shape;
  db::ExpressionIterator::EnumerateChildren(call, [&](const db::Expression& operand) {
    operands.push_back(&operand);
    const db::LogicalType& type = operand.GetReturnType();
    shape.parameters.push_back(
        OnlyCompares(call)
            ? Function::Parameter{.is_monotonic = true, .domain = AllButNan(type), .takes_doubtful_bounds = true}
            : ArbitraryParameter(type));
  });
  const auto* function = As<db::BoundFunctionExpression>(call);
  if (function == nullptr || OnlyCompares(call) || (IsZoned(*function, operands) && !HasGregorianCalendar(context))) {
    return shape;
  }
  const db::Identifier& name = function->Function().GetName();
  for (size_t i = 0; i < operands.size(); ++i) {
    if (IsMonotonicIn(*function, operands, i)) {
      const ValueSet domain = OrdinaryValues(operands[i]->GetReturnType(), IsZoned(*function, operands));
      shape.parameters[i] = {.is_monotonic = true,
                             .domain = i == 1 && IsOneOf(name, {"/", "//"}) ? WithoutZero(domain) : domain,
                             .turn = IsOneOf(name, {"abs", "@"}) ? Cell(Int128{0}) : Cell(),
                             .takes_doubtful_bounds = IsPrunedByDuckDb(*function, operands, i)};
    }
  }
  shape.margin = MarginOf(*function, operands);
  shape.slack = SlackOf(*function, operands);
  return shape;
}

Function::Parameter ArbitraryParameter(const db::LogicalType& type) {
  // A function can tell the two zeros apart, and one NaN from another.
  return {.domain = type.IsFloating() ? WithoutZero(AllButNan(type)) : AllButNan(type)};
}

Int128 OneDayIn(const db::LogicalType& type) {
  constexpr Int128 kSeconds = db::Interval::SECS_PER_DAY;
  // clang-format off
  switch (type.id()) {
    case Id::DATE:            return 1;
    case Id::TIMESTAMP_SEC:   return kSeconds;
    case Id::TIMESTAMP_MS:    return kSeconds * 1'000;
    case Id::TIMESTAMP:
    case Id::TIMESTAMP_TZ:    return kSeconds * 1'000'000;
    case Id::TIMESTAMP_NS:
    case Id::TIMESTAMP_TZ_NS: return kSeconds * 1'000'000'000;
    default:                  return 0;
  }
  // clang-format on
}

}  // namespace winnow::host
