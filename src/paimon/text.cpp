#include "paimon/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>

#include "parquet/utf8.hpp"

namespace winnow::paimon {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;

/// Of a number that isn't negative.
std::string Digits(UInt128 number, size_t least = 1) {
  std::string digits;
  for (; number > 0 || digits.size() < least; number /= 10) {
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
  constexpr Int128 kMostDays = 10'000'000;  // As far as the standard calendar goes.
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(static_cast<int>(std::clamp(days, -kMostDays, kMostDays))))};
  const int year = static_cast<int>(date.year());
  return std::string(year < 0 ? "-" : "").append(Digits(std::abs(year), 4)) + "-" +
         Digits(static_cast<unsigned>(date.month()), 2) + "-" + Digits(static_cast<unsigned>(date.day()), 2);
}

/// With at least `digits` of the fraction, and any more in steps of `step`.
std::string ClockText(Int128 nanos, size_t digits, size_t step = 1) {
  const Int128 seconds = nanos / kNanosPerSecond;
  std::string fraction = Digits(nanos % kNanosPerSecond, 9);
  fraction.resize(std::max(digits, (fraction.find_last_not_of('0') + step) / step * step));
  return Digits(seconds / 3600, 2) + ":" + Digits(seconds / 60 % 60, 2) + ":" + Digits(seconds % 60, 2) +
         (fraction.empty() ? "" : ".") + fraction;
}

Int128 WithinDay(Int128 nanos) { return nanos - FloorDivide(nanos, kNanosPerDay) * kNanosPerDay; }

/// Takes text apart from the front. After a part that doesn't fit, it never ends.
class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  bool has_ended() const { return fits_ && rest_.empty(); }

  bool Skip(std::string_view any_of) {
    const bool is_there = !rest_.empty() && any_of.find(rest_.front()) != std::string_view::npos;
    rest_.remove_prefix(static_cast<size_t>(is_there));
    return is_there;
  }

  bool IsNegative() { return !Skip("+") && Skip("-"); }

  std::string_view AnyDigits() {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    rest_.remove_prefix(digits.size());
    return digits;
  }

  int Number(int most) {
    const std::string_view digits = AnyDigits();
    int number = 0;
    fits_ &= std::from_chars(digits.begin(), digits.end(), number).ec == std::errc() && number <= most;
    return fits_ ? number : 0;
  }

  Int128 Days() {
    const int sign = IsNegative() ? -1 : 1;
    const std::chrono::year year(sign * Number(32'767));
    const std::chrono::month month(Skip("-") ? Number(12) : 1);
    const std::chrono::day day(Skip("-") ? Number(31) : 1);
    fits_ &= (year / month / day).ok();
    return fits_ ? std::chrono::sys_days(year / month / day).time_since_epoch().count() : 0;
  }

  Int128 Nanos() {
    int64_t seconds = Number(23);
    seconds = 60 * seconds + (Skip(":") ? Number(59) : 0);
    seconds = 60 * seconds + (Skip(":") ? Number(59) : 0);
    const std::string fraction = std::string(Skip(".") ? AnyDigits() : "") + "000000000";
    return Int128{seconds} * kNanosPerSecond + std::stoi(fraction.substr(0, 9));
  }

  /// In units of 10^-scale. NULL if that has over `precision` digits.
  Datum Decimal(int precision, int scale, bool rounds) {
    const bool is_negative = IsNegative();
    std::string digits(AnyDigits());
    const std::string_view fraction = Skip(".") ? AnyDigits() : "";
    fits_ &= !digits.append(fraction).empty();
    digits.erase(0, digits.find_first_not_of('0'));
    int64_t size = std::ssize(digits) - std::ssize(fraction) + scale;
    if (Skip("eE")) {
      const int sign = IsNegative() ? -1 : 1;
      size += int64_t{sign} * Number(100'000);
    }
    if (digits.empty() || size < 0) {
      return Int128{0};
    }
    if (size > precision) {
      return {};
    }
    digits.resize(size + 1, '0');
    Int128 number = 0;
    for (int64_t i = 0; i < size; ++i) {
      number = 10 * number + (digits[i] - '0');
    }
    number += static_cast<int>(rounds && digits.back() >= '5');
    const int sign = is_negative ? -1 : 1;
    return number >= PowerOfTen(precision) ? Datum() : sign * number;
  }

 private:
  std::string_view rest_;
  bool fits_ = true;
};

template <class T>
std::optional<Datum> ParseFloat(std::string_view text) {
  text.remove_prefix(static_cast<size_t>(text.starts_with('+')));
  T number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional<Datum>(double{number}) : std::nullopt;
}

std::optional<Datum> ParseBoolean(std::string_view text) {
  constexpr auto kWords = std::to_array<std::string_view>({"f", "t", "false", "true", "n", "y", "no", "yes", "0", "1"});
  const auto* word = std::ranges::find(kWords, FoldName(std::string(text)));
  return word == kWords.end() ? std::nullopt : std::optional<Datum>(Int128{(word - kWords.begin()) % 2});
}

}  // namespace

Int128 PowerOfTen(int exponent) { return exponent <= 0 ? 1 : 10 * PowerOfTen(exponent - 1); }

std::string AsUtf8(const std::string& bytes) {
  if (parquet::IsUtf8({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()})) {
    return bytes;
  }
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::string text;
  for (const unsigned char byte : bytes) {
    text.append({'\\', 'x', kHex[byte / 16], kHex[byte % 16]});
  }
  return text;
}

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

std::optional<Datum> ParseText(const DataType& type, std::string_view text) {
  if (type.is_string()) {
    return std::string(text);
  }
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  if (type.is_float()) {
    return type.id == TypeId::kFloat ? ParseFloat<float>(text) : ParseFloat<double>(text);
  }
  if (type.id == TypeId::kBoolean) {
    return ParseBoolean(text);
  }
  Parser in(text);
  Datum value;
  if (type.is_integer()) {
    value = in.Decimal(19, 0, /*rounds=*/false);
    const Int128 end = Int128{1} << (8 * WidthOf(StorageOf(type.ToColumnType())) - 1);
    if (IsNull(value) || std::get<Int128>(value) >= end || std::get<Int128>(value) < -end) {
      return std::nullopt;
    }
  } else if (type.id == TypeId::kDecimal) {
    value = in.Decimal(type.precision, type.scale, /*rounds=*/true);
  } else if (type.id == TypeId::kTime) {
    value = in.Nanos() / 1'000'000 * 1000;
  } else if (type.id == TypeId::kDate || type.is_timestamp()) {
    const Int128 days = in.Days();
    const Int128 nanos = in.Skip(" T") ? in.Nanos() : 0;
    value =
        type.id == TypeId::kDate ? days : days * (kNanosPerDay / type.nanos_per_tick()) + nanos / type.nanos_per_tick();
  }
  return in.has_ended() ? std::optional(std::move(value)) : std::nullopt;
}

std::optional<Datum> ParseTextOrCount(const DataType& type, std::string_view text) {
  if ((type.id != TypeId::kDate && type.id != TypeId::kTime) || text.find_first_of("-:", 1) != std::string_view::npos) {
    return ParseText(type, text);
  }
  const auto count = ParseText({.id = TypeId::kInt32}, text);
  return count && type.id == TypeId::kTime ? std::get<Int128>(*count) * 1000 : count;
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
