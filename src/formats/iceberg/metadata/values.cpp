#include "formats/iceberg/metadata/values.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "types/arithmetic.hpp"
#include "types/error.hpp"

namespace winnow::iceberg {
namespace {

constexpr const char* kBadDefault = "a field's initial-default is not of the field's type";
constexpr size_t kUuidTextSize = 36;

Int128 BigEndian(std::string_view bytes) {
  auto value = static_cast<UInt128>(Int128{static_cast<int8_t>(bytes.front())});
  for (const char byte : bytes.substr(1)) {
    value = value << 8 | static_cast<uint8_t>(byte);
  }
  return static_cast<Int128>(value);
}

std::optional<std::string> FromHex(std::string_view text) {
  std::string bytes;
  for (; text.size() >= 2; text.remove_prefix(2)) {
    uint8_t byte = 0;
    if (std::from_chars(text.begin(), text.begin() + 2, byte, 16).ptr != text.begin() + 2) {
      return std::nullopt;
    }
    bytes += static_cast<char>(byte);
  }
  return text.empty() ? std::optional(bytes) : std::nullopt;
}

std::optional<Scalar> DecodeUuid(std::string bytes) {
  if (bytes.size() == kUuidTextSize) {
    std::erase(bytes, '-');
    bytes = FromHex(bytes).value_or("");
  }
  if (bytes.size() != sizeof(Int128)) {
    return std::nullopt;
  }
  return static_cast<Int128>(static_cast<UInt128>(BigEndian(bytes)) ^ kUuidFlip);
}

/// Four bytes under a wider type were written before it was promoted.
std::optional<Scalar> DecodeNumber(const ColumnType& type, std::string_view bytes) {
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  if (bytes.size() == sizeof(int32_t) && type.id != TypeId::kTime) {
    return type.is_float() ? Int128{FloatKey(Load<float>(data))}
                           : Load<int32_t>(data) * (IsTimestamp(type) ? TicksPerDay(type) : 1);
  }
  if (bytes.size() == sizeof(int64_t) && WidthOf(StorageOf(type)) == sizeof(int64_t)) {
    return Int128{type.is_float() ? FloatKey(Load<double>(data)) : Load<int64_t>(data)};
  }
  return std::nullopt;
}

/// Reads the parts of a decimal, a date or a time. Each call throws if the text is not as it should be.
class DefaultText {
 public:
  explicit DefaultText(std::string_view text) : rest_(text) {}

  Int128 Decimal(int scale) {
    const int sign = Sign();
    const Int128 whole = Digits(kMaxDigits - scale);
    return sign * (whole * PowerOfTen(scale) + Fraction(scale));
  }

  Int128 Days() {
    const int sign = Sign();
    const Int128 year = sign * Digits(6);
    const auto month = static_cast<unsigned>(After('-'));
    const auto day = DayOf(year, month, static_cast<unsigned>(After('-')));
    Require(day.has_value(), kBadDefault);
    return day.value_or(0);
  }

  Int128 NanosOfDay() {
    const Int128 hours = Digits(2);
    const Int128 minutes = 60 * hours + After(':');
    const Int128 seconds = 60 * minutes + (rest_.starts_with(':') ? After(':') : 0);
    return seconds * kNanosPerSecond + Fraction(9);
  }

  /// A date alone is what a column has that was promoted from one.
  Int128 NanosSinceEpoch() {
    const Int128 midnight = Days() * kNanosPerDay;
    const Int128 local = midnight + (Skip('T') ? NanosOfDay() : 0);
    if (rest_.empty() || Skip('Z')) {
      return local;
    }
    const int sign = Sign();
    return local - sign * NanosOfDay();
  }

  bool is_done() const { return rest_.empty(); }

 private:
  static constexpr int kMaxDigits = 38;

  bool Skip(char mark) {
    const bool is_there = rest_.starts_with(mark);
    rest_.remove_prefix(static_cast<size_t>(is_there));
    return is_there;
  }

  int Sign() { return !Skip('+') && Skip('-') ? -1 : 1; }

  Int128 Digits(int most) {
    Require(rest_.find_first_of("0123456789") == 0, kBadDefault);
    Int128 number = 0;
    for (; rest_.find_first_of("0123456789") == 0; rest_.remove_prefix(1)) {
      Require(number < PowerOfTen(most - 1) && (most > 0 || rest_.front() == '0'), kBadDefault);
      number = 10 * number + (rest_.front() - '0');
    }
    return number;
  }

  Int128 After(char mark) {
    Require(Skip(mark), kBadDefault);
    return Digits(2);
  }

  Int128 Fraction(int digits) {
    if (!Skip('.')) {
      return 0;
    }
    const size_t before = rest_.size();
    const Int128 number = Digits(digits);
    Require(std::cmp_less_equal(before - rest_.size(), digits), kBadDefault);
    return number * PowerOfTen(digits - static_cast<int>(before - rest_.size()));
  }

  std::string_view rest_;
};

/// Python writes a small decimal as `1.5E-7`. This returns it as `0.00000015`.
std::string WithoutExponent(const std::string& text) {
  const size_t mark = text.find("E-");
  const size_t first = text.starts_with('-') ? 1 : 0;
  uint8_t zeros = 0;
  if (mark == std::string::npos || mark <= first || (mark > first + 1 && text[first + 1] != '.') ||
      std::from_chars(text.data() + mark + 2, text.data() + text.size(), zeros).ptr != text.data() + text.size() ||
      zeros == 0) {
    return text;
  }
  std::string digits = text.substr(first, mark - first);
  std::erase(digits, '.');
  return text.substr(0, first).append("0.").append(zeros - 1, '0').append(digits);
}

Int128 ParseNumberInText(const ColumnType& type, std::string_view text) {
  DefaultText in(text);
  Int128 number = 0;
  if (type.id == TypeId::kDecimal) {
    number = in.Decimal(type.scale);
    Require(std::max(number, -number) < PowerOfTen(type.precision), kBadDefault);
  } else if (type.id == TypeId::kDate) {
    number = in.Days();
  } else {
    const Int128 nanos = type.id == TypeId::kTime ? in.NanosOfDay() : in.NanosSinceEpoch();
    number = FloorDivide(nanos, kNanosPerDay / TicksPerDay(type));
    Require(number == static_cast<int64_t>(number) && (type.id != TypeId::kTime || nanos <= kNanosPerDay), kBadDefault);
  }
  Require(in.is_done(), kBadDefault);
  return number;
}

/// JSON has no NaN and no infinity, so Java writes those as text.
double ParseFloat(const Json& json) {
  if (!json.is_text()) {
    return json.Number();
  }
  const std::string text = json.Text();
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  Require(error == std::errc() && end == text.data() + text.size(), kBadDefault);
  return number;
}

}  // namespace

bool HasSameScalars(const ColumnType& a, const ColumnType& b) {
  return a.is_ordered() && ((a.id == b.id && a.scale == b.scale) || (a.is_float() && b.is_float()) ||
                            (a.is_signed_integer() && b.is_signed_integer()));
}

std::optional<Scalar> DecodeValue(const ColumnType& type, std::string_view bytes) {
  switch (type.id) {
    case TypeId::kText:
    case TypeId::kBinary:
      return std::string(bytes);
    case TypeId::kBoolean:
      return bytes.size() == 1 ? Cell(static_cast<Int128>(bytes[0] != 0)) : Cell();
    case TypeId::kDecimal:
      return !bytes.empty() && bytes.size() <= sizeof(Int128) ? Cell(BigEndian(bytes)) : Cell();
    case TypeId::kUuid:
      return DecodeUuid(std::string(bytes));
    default:
      return type.is_ordered() ? DecodeNumber(type, bytes) : std::nullopt;
  }
}

ColumnBounds DecodeBounds(const ColumnType& type, std::optional<std::string_view> lower,
                          std::optional<std::string_view> upper) {
  constexpr size_t kBytesOfCutBound = 16;
  // Java orders UUIDs as signed numbers in some places, and by their bytes in others.
  if (type.id == TypeId::kUuid) {
    return {};
  }
  ColumnBounds bounds{.lower = lower ? DecodeValue(type, *lower) : Cell(),
                      .upper = upper ? DecodeValue(type, *upper) : Cell()};
  const Cell nan = Int128{kNanKey};
  if (bounds.lower.has_value() != lower.has_value() || bounds.upper.has_value() != upper.has_value() ||
      (type.is_float() && (bounds.lower == nan || bounds.upper == nan))) {
    return {};
  }
  // A writer that cuts an upper bound must raise it, but some haven't.
  if (upper && upper->size() >= kBytesOfCutBound && StorageOf(type) == Storage::kString) {
    bounds.upper = UpperBoundOfPrefix(type, std::string(*upper));
  }
  return bounds.upper && bounds.lower > bounds.upper ? ColumnBounds{} : bounds;
}

Cell ParseDefault(const ColumnType& type, const Json& json) {
  if (json.is_null()) {
    return std::nullopt;
  }
  Cell value;
  if (type.id == TypeId::kBoolean) {
    value = json.is_true() || json.Dump() == "false" ? Cell(static_cast<Int128>(json.is_true())) : Cell();
  } else if (type.is_signed_integer()) {
    value = type.id == TypeId::kInt64 || std::in_range<int32_t>(json.Integer()) ? Cell(Int128{json.Integer()}) : Cell();
  } else if (type.is_float()) {
    value = FloatConstant(type.id == TypeId::kFloat ? static_cast<float>(ParseFloat(json)) : ParseFloat(json));
  } else if (type.id == TypeId::kText || type.id == TypeId::kUuid) {
    value = DecodeValue(type, json.Text());
  } else if (type.id == TypeId::kBinary) {
    value = FromHex(json.Text());
  } else if (type.is_ordered()) {
    value = ParseNumberInText(type, WithoutExponent(json.Text()));
  }
  Require(value.has_value(), kBadDefault);
  return value;
}

}  // namespace winnow::iceberg
