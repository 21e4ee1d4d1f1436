#include "formats/paimon/values/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>

#include "encoding/utf8.hpp"

namespace winnow::paimon {
namespace {

std::string Digits(UInt128 number, size_t min_digits = 1) {
  std::string digits;
  for (; number > 0 || digits.size() < min_digits; number /= 10) {
    digits += static_cast<char>('0' + static_cast<int>(number % 10));
  }
  std::ranges::reverse(digits);
  return digits;
}

std::string DecimalText(Int128 number, size_t scale) {
  if (scale == 0 && number == static_cast<int64_t>(number)) {
    return std::to_string(static_cast<int64_t>(number));
  }
  std::string digits = Digits(number < 0 ? -static_cast<UInt128>(number) : number, scale + 1);
  return (number < 0 ? "-" : "") + digits.insert(digits.size() - scale, scale == 0 ? "" : ".");
}

template <class T>
std::string FloatText(T number) {
  if (!std::isfinite(number)) {
    return std::isnan(number) ? "NaN" : std::string(number < 0 ? "-" : "") + "Infinity";
  }
  const bool is_plain = number == 0 || (std::abs(number) >= T(1e-3) && std::abs(number) < T(1e7));
  std::array<char, 64> buffer{};
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, format).ptr);
  std::string mantissa = text.substr(0, text.find('e'));
  const std::string exponent = is_plain ? "" : std::to_string(std::stoi(text.substr(mantissa.size() + 1)));
  return mantissa.append(mantissa.find('.') == std::string::npos ? ".0" : "").append(is_plain ? "" : "E") + exponent;
}

std::string DateText(Int128 days) {
  constexpr Int128 kMaxDays = 10'000'000;  // As far as the standard calendar goes.
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(static_cast<int>(std::clamp(days, -kMaxDays, kMaxDays))))};
  const int year = static_cast<int>(date.year());
  return std::string(year < 0 ? "-" : "").append(Digits(std::abs(year), 4)) + "-" +
         Digits(static_cast<unsigned>(date.month()), 2) + "-" + Digits(static_cast<unsigned>(date.day()), 2);
}

/// Prints a time of day with at least `digits` digits of the fraction, and any more in steps of `step`.
std::string ClockText(Int128 nanos, size_t digits, size_t step = 1) {
  const Int128 seconds = nanos / kNanosPerSecond;
  std::string fraction = Digits(nanos % kNanosPerSecond, 9);
  fraction.resize(std::max(digits, (fraction.find_last_not_of('0') + step) / step * step));
  return Digits(seconds / 3600, 2) + ":" + Digits(seconds / 60 % 60, 2) + ":" + Digits(seconds % 60, 2) +
         (fraction.empty() ? "" : ".") + fraction;
}

}  // namespace

std::string CastText(const DataType& type, const Datum& value, TimeZone& zone) {
  const auto* number = std::get_if<Int128>(&value);
  if (number != nullptr && type.is_timestamp()) {
    Int128 nanos = *number * type.nanos_per_tick();
    nanos += type.has_zone() ? Int128{zone.OffsetAt(static_cast<int64_t>(FloorDivide(nanos, 1000)))} * 1000 : 0;
    return DateText(FloorDivide(nanos, kNanosPerDay)) + " " + ClockText(WithinDay(nanos), type.precision);
  }
  if (number != nullptr && type.id == TypeId::kTime) {
    const std::string text = ClockText(WithinDay(*number * 1000), 1);
    return text.substr(0, type.precision == 0 ? 8 : 9 + type.precision);
  }
  return number != nullptr && type.id == TypeId::kDate ? DateText(*number) : JavaText(type, value);
}

std::string JavaText(const DataType& type, const Datum& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    return AsUtf8(*text);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    return type.id == TypeId::kFloat ? FloatText(static_cast<float>(*real)) : FloatText(*real);
  }
  if (IsNull(value)) {
    return "null";
  }
  const Int128 number = std::get<Int128>(value);
  if (type.is_timestamp()) {
    const Int128 nanos = number * type.nanos_per_tick();
    const std::string clock = ClockText(WithinDay(nanos), 0, 3);
    const bool is_whole_minute = nanos % (Int128{60} * kNanosPerSecond) == 0;
    return DateText(FloorDivide(nanos, kNanosPerDay)) + "T" + (is_whole_minute ? clock.substr(0, 5) : clock);
  }
  if (type.id == TypeId::kBoolean) {
    return number != 0 ? "true" : "false";
  }
  return DecimalText(type.id == TypeId::kTime ? number / 1000 : number, type.scale);
}

std::string PythonText(const DataType& type, const Datum& value) {
  const auto* number = std::get_if<Int128>(&value);
  if (number != nullptr && (type.is_timestamp() || type.id == TypeId::kTime)) {
    const Int128 nanos = FloorDivide(*number * type.nanos_per_tick(), 1000) * 1000;
    return (type.is_timestamp() ? DateText(FloorDivide(nanos, kNanosPerDay)) + " " : "") +
           ClockText(WithinDay(nanos), 0, 6);
  }
  if (number != nullptr && type.id == TypeId::kBoolean) {
    return *number != 0 ? "True" : "False";
  }
  return number != nullptr && type.id == TypeId::kDate ? DateText(*number) : JavaText(type, value);
}

bool IsBlank(std::string_view text) {
  constexpr std::string_view kAscii = "\t\n\v\f\r\x1c\x1d\x1e\x1f ";
  constexpr std::string_view kWide =
      "\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200a\u2028\u2029\u205f\u3000";
  while (!text.empty()) {
    const bool is_ascii = kAscii.find(text.front()) != std::string_view::npos;
    const size_t wide = is_ascii || text.size() < 3 ? std::string_view::npos : kWide.find(text.substr(0, 3));
    if (!is_ascii && (wide == std::string_view::npos || wide % 3 != 0)) {
      return false;
    }
    text.remove_prefix(is_ascii ? 1 : 3);
  }
  return true;
}

}  // namespace winnow::paimon
