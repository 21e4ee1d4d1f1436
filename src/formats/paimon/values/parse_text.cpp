#include "formats/paimon/values/parse_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <string>
#include <utility>

#include "types/arithmetic.hpp"

namespace winnow::paimon {
namespace {

/// Takes text apart from the front. Once a part has been malformed, `has_ended` stays false.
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

  int Number(int max_value) {
    const std::string_view digits = AnyDigits();
    int number = 0;
    fits_ &= std::from_chars(digits.begin(), digits.end(), number).ec == std::errc() && number <= max_value;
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

  /// Reads a number in units of 10^-scale. Returns NULL if that has over `precision` digits.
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

}  // namespace winnow::paimon
