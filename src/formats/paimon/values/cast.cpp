#include "formats/paimon/values/cast.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "encoding/utf8.hpp"
#include "formats/paimon/values/parse_text.hpp"
#include "formats/paimon/values/text.hpp"

namespace winnow::paimon {
namespace {

using Result = std::optional<Datum>;

bool IsNumber(const DataType& type) {
  return type.is_integer() || type.is_float() || type.id == TypeId::kDecimal || type.id == TypeId::kBoolean;
}

std::string FitLength(std::string text, const DataType& to) {
  const bool is_text = to.id == TypeId::kText;
  int length = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool starts_character = !is_text || (text[i] & 0xC0) != 0x80;
    if (starts_character && length++ == to.precision) {
      return text.substr(0, i);
    }
  }
  return text.append(to.is_padded ? to.precision - length : 0, is_text ? ' ' : '\0');
}

Int128 Wrap(Int128 number, const DataType& to) {
  const auto spare_bits = static_cast<int>(128 - 8 * WidthOf(StorageOf(to.ToColumnType())));
  return static_cast<Int128>(static_cast<UInt128>(number) << spare_bits) >> spare_bits;
}

/// Java clamps a float to the range of an int, or of a long, and only then wraps it to a narrower type.
Int128 WholePartOf(double number, bool is_long) {
  const Int128 end = Int128{1} << (is_long ? 63 : 31);
  return std::isnan(number) ? 0 : std::clamp(static_cast<Int128>(std::clamp(number, -1e30, 1e30)), -end, end - 1);
}

Result CastNumber(const Datum& value, const DataType& from, const DataType& to) {
  const auto* real = std::get_if<double>(&value);
  const DataType plain{.id = real == nullptr ? TypeId::kDecimal : TypeId::kDouble, .scale = from.scale};
  if (to.id == TypeId::kFloat && from.id == TypeId::kDecimal) {
    return CastNumber(CastNumber(value, from, {.id = TypeId::kDouble}).value_or(Datum()), {.id = TypeId::kDouble}, to);
  }
  if (real != nullptr && to.is_float()) {
    return to.id == TypeId::kFloat ? double{static_cast<float>(*real)} : *real;
  }
  if (to.id == TypeId::kDecimal || to.is_float()) {
    return ParseText(to, JavaText(plain, value));
  }
  const bool is_long = to.id == TypeId::kInt64 || to.id == TypeId::kBoolean;
  const Int128 whole = real != nullptr ? WholePartOf(*real, is_long) : std::get<Int128>(value) / PowerOfTen(from.scale);
  return to.id == TypeId::kBoolean ? Int128{whole != 0} : Wrap(whole, to);
}

/// Casts a time in nanoseconds, which counts from the epoch if `is_instant`, and is local time if not.
Result CastMoment(Int128 nanos, bool is_instant, const DataType& to, TimeZone& zone) {
  if (to.is_integer()) {
    return Wrap(FloorDivide(nanos, 1'000'000) / 1000, to);
  }
  const auto micros = static_cast<int64_t>(FloorDivide(nanos, 1000));
  if (is_instant != to.has_zone()) {
    nanos += Int128{(is_instant ? zone.ToLocal(micros) : zone.ToInstant(micros)) - micros} * 1000;
  }
  const Int128 millis = FloorDivide(nanos, 1'000'000);
  if (to.id == TypeId::kDate) {
    return is_instant ? FloorDivide(nanos, kNanosPerDay) : millis / (kNanosPerDay / 1'000'000);
  }
  if (to.id == TypeId::kTime) {
    return WithinDay(nanos) / 1'000'000 * 1000;
  }
  // Java cuts milliseconds toward 1970, and what lies within them downward.
  const Int128 unit = PowerOfTen(9 - to.precision);
  nanos = (to.precision < 3 ? millis * 1'000'000 / unit : FloorDivide(nanos, unit)) * unit;
  const Int128 ticks = nanos / to.nanos_per_tick();
  return to.is_timestamp() && ticks == static_cast<int64_t>(ticks) ? Result(ticks) : std::nullopt;
}

Result CastFromText(const std::string& text, const DataType& to, TimeZone& zone) {
  const Result parsed = ParseTextOrCount(to, text);
  return parsed && to.is_timestamp() ? CastMoment(std::get<Int128>(*parsed) * to.nanos_per_tick(), false, to, zone)
                                     : parsed;
}

Result TryCast(const Datum& value, const DataType& from, const DataType& to, TimeZone& zone) {
  if (to.is_string()) {
    std::string text = from.is_string() ? std::get<std::string>(value) : CastText(from, value, zone);
    const bool fits = to.id == TypeId::kBinary || IsUtf8(text);
    return fits ? Result(FitLength(std::move(text), to)) : std::nullopt;
  }
  if (from.id == TypeId::kText) {
    return CastFromText(std::get<std::string>(value), to, zone);
  }
  if (IsNumber(from) && IsNumber(to)) {
    return CastNumber(value, from, to);
  }
  const auto* number = std::get_if<Int128>(&value);
  if (number == nullptr || from.id == TypeId::kDecimal) {
    return std::nullopt;
  }
  if (from.is_integer()) {  // An integer counts seconds. Java takes their local time for the instant.
    const auto micros = static_cast<int64_t>(*number * 1'000'000);
    return CastMoment(Int128{to.has_zone() ? zone.ToLocal(micros) : micros} * 1000, to.has_zone(), to, zone);
  }
  return CastMoment(*number * (from.id == TypeId::kDate ? kNanosPerDay : from.nanos_per_tick()), from.has_zone(), to,
                    zone);
}

}  // namespace

bool KeepsValues(const DataType& from, const DataType& to) {
  if (from.id != to.id) {
    return (from.is_integer() && to.is_integer() && from.id < to.id) ||
           (from.id == TypeId::kFloat && to.id == TypeId::kDouble);
  }
  if (to.is_padded) {
    return from.is_padded && from.precision == to.precision;
  }
  return from.scale == to.scale && (from.precision <= to.precision || to.id == TypeId::kTime);
}

Datum Cast(const Datum& value, const DataType& from, const DataType& to, TimeZone& zone) {
  Result result = IsNull(value) || KeepsValues(from, to) ? value : TryCast(value, from, to, zone);
  if (!result) {
    throw FormatError("its " + from.text + " value '" + CastText(from, value, zone) + "' can't be read as " + to.text);
  }
  return std::move(*result);
}

}  // namespace winnow::paimon
