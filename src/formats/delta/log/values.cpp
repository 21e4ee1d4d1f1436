#include "formats/delta/log/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "formats/value_text.hpp"
#include "types/arithmetic.hpp"

namespace winnow::delta {
namespace {

template <class T>
std::optional<T> ParseNumber(std::string_view text) {
  T number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::optional<double> ParseFloat(const ColumnType& type, std::string_view text) {
  return type.id == TypeId::kFloat ? std::optional<double>(ParseNumber<float>(text)) : ParseNumber<double>(text);
}

struct Time {
  int64_t local = 0;  ///< In microseconds, as is the offset.
  std::optional<int64_t> offset = {};
};

/// A date alone is what a column has that was widened from one.
std::optional<Time> ParseTime(std::string_view text) {
  TextParser in(text);
  Time time{.local = static_cast<int64_t>(in.Days() * (kNanosPerDay / 1000))};
  if (in.Skip("T ")) {
    time.local += static_cast<int64_t>(in.Nanos()) / 1000;
    if (in.Skip("Z")) {
      time.offset = 0;
    } else if (const bool is_west = in.Skip("-"); is_west || in.Skip("+")) {
      time.offset = (is_west ? -1 : 1) * static_cast<int64_t>(in.Nanos()) / 1000;
    }
  }
  return in.has_ended() && std::ranges::count(text, '-') >= 2 ? std::optional(time) : std::nullopt;
}

/// Parses a boolean, an integer, a decimal or a date.
std::optional<Int128> ParseExact(const ColumnType& type, std::string_view text) {
  if (type.id == TypeId::kBoolean) {
    const std::string word = FoldName(std::string(text));
    return word == "true" || word == "false" ? std::optional<Int128>(word == "true") : std::nullopt;
  }
  if (type.is_signed_integer()) {
    const Int128 end = Int128{1} << (8 * WidthOf(StorageOf(type)) - 1);
    const std::optional<Int128> number = ParseNumber<int64_t>(text);
    return number >= -end && number < end ? number : std::nullopt;
  }
  TextParser in(text);
  const auto number = type.id == TypeId::kDate ? in.Days() : in.Decimal(type.precision, type.scale, /*rounds=*/true);
  return in.has_ended() && (type.id != TypeId::kDate || std::ranges::count(text, '-') >= 2) ? number : std::nullopt;
}

Cell ParseValue(const ColumnType& type, const std::string& text, TimeZone& zone) {
  if (StorageOf(type) == Storage::kString) {
    return text;
  }
  if (type.is_float()) {
    const auto number = ParseFloat(type, text);
    return number ? Cell(FloatConstant(*number)) : Cell();
  }
  if (!IsTimestamp(type)) {
    return ParseExact(type, text);
  }
  const auto time = ParseTime(text);
  if (!time || type.id == TypeId::kTimestamp) {
    return time ? Cell(Int128{time->local}) : Cell();
  }
  return Int128{time->offset ? time->local - *time->offset : zone.ToInstant(time->local)};
}

/// Writers cut text, and not all raise the maximum far enough. Some end it in U+FFFD, which is below an emoji, perhaps
/// after a question mark for half of one. U+FFFD also stands for bytes that are not UTF-8. So a bound is only a prefix.
Cell TextBound(const ColumnType& type, std::string_view text, int outward) {
  if (const size_t replaced = text.find("\xEF\xBF\xBD"); replaced != std::string_view::npos) {
    text = text.substr(0, replaced);
    text.remove_suffix(static_cast<size_t>(text.ends_with('?')));
  }
  return outward < 0 ? Cell(std::string(text)) : UpperBoundOfPrefix(type, std::string(text));
}

/// A float's shortest text, read as a double, may lie on either side of the float.
Cell FloatBound(std::optional<double> number, bool was_float, int outward) {
  if (!number || std::isnan(*number)) {
    return std::nullopt;
  }
  const double step =
      std::abs(*number) * std::numeric_limits<float>::epsilon() + std::numeric_limits<float>::denorm_min();
  return Int128{FloatKey(was_float && std::isfinite(*number) ? *number + outward * step : *number)};
}

/// Writers cut both bounds down to milliseconds. Some cut the offset to minutes, though until 1972 zones had seconds.
Cell TimeBound(const ColumnType& type, std::optional<Time> time, int outward) {
  constexpr int64_t kStartOf1973 = 94'694'400'000'000;
  constexpr int64_t kMinute = 60'000'000;
  const bool is_instant = type.id == TypeId::kTimestampTz;
  if (!time || (is_instant ? !time->offset : time->offset.value_or(0) != 0)) {
    return std::nullopt;
  }
  const int64_t micros = time->local - time->offset.value_or(0);
  return Int128{micros + (outward > 0 ? 999 : 0) + (is_instant && micros < kStartOf1973 ? outward * kMinute : 0)};
}

/// deltalake up to 0.17.4 takes a decimal of 9 to 15 bytes for the first bytes of one of 16, and so multiplies it by a
/// power of 256. Returns whether a number of this size, which is off by up to `margin`, may be such a product.
bool MayBeInflated(const ColumnType& type, Int128 size, Int128 margin) {
  int bytes = 1;
  while (bytes < 16 && Int128{1} << (8 * bytes - 1) < PowerOfTen(type.precision)) {
    ++bytes;
  }
  const Int128 factor = Int128{1} << (8 * (16 - bytes));
  return bytes > 8 && bytes < 16 && size + margin >= factor && (size + margin) % factor <= 2 * margin;
}

/// deltalake passes decimals through a double, which keeps 15 digits. Its releases 1.3 to 1.6.3 also clamp those with
/// no fraction to 64 bits.
Cell DecimalBound(const ColumnType& type, std::optional<Int128> number, int outward) {
  using Int64 = std::numeric_limits<int64_t>;
  constexpr int64_t kLargestExact = 999'999'999'999'999;
  if (!number || number == Int64::max() || number == Int64::min()) {
    return std::nullopt;
  }
  const Int128 size = std::max(*number, -*number);
  const Int128 margin = size > kLargestExact ? size / (kLargestExact / 10) + 1 : 0;
  const bool excludes_zero = outward * *number < 0;  // Only such a bound is made false by being multiplied.
  const Int128 bound = *number + outward * margin;
  const bool is_in_range = std::max(bound, -bound) < PowerOfTen(type.precision);
  return is_in_range && !(excludes_zero && MayBeInflated(type, size, margin)) ? Cell(bound) : Cell();
}

/// deltalake up to 1.6.1 files the NULLs within a map or a list under the name of that part, over a column's own.
bool MayHaveAnothersNullCount(const std::vector<std::string>& path) {
  return path.size() == 1 && (path[0] == "key" || path[0] == "value" || path[0] == "item");
}

}  // namespace

std::optional<uint64_t> ParseCount(MaybeText text) {
  const auto count = text ? ParseNumber<int64_t>(*text) : std::nullopt;
  return count >= 0 ? std::optional<uint64_t>(count) : std::nullopt;
}

Cell ParsePartitionValue(const Field& column, const Partition& partition, TimeZone& zone) {
  auto found = partition.find(column.physical_name);
  if (found == partition.end()) {  // Names are the same in either case.
    found = std::ranges::find(partition, FoldName(column.physical_name),
                              [](const auto& entry) { return FoldName(entry.first); });
  }
  if (found == partition.end()) {
    return std::nullopt;
  }
  Cell value = ParseValue(column.type, found->second, zone);
  if (!value) {
    throw FormatError("the value \"" + found->second + "\" of its partition column \"" + column.name +
                      "\" is not of the type " + column.declared_type);
  }
  return value;
}

ColumnBounds PartitionValueBounds(const Field& column, const Partition& partition, TimeZone& zone) {
  return ColumnBounds::OfConstant(column.type, ParsePartitionValue(column, partition, zone));
}

StatisticsColumn::StatisticsColumn(const FieldPath& field)
    : type_(field.back()->type), was_float_(field.back()->was_float), key_(field.back()->declared_type) {
  key_ += was_float_ ? " from float" : "";
  for (const Field* step : field) {
    key_.append(1, '\0').append(path_.emplace_back(step->physical_name));
  }
}

Cell StatisticsColumn::ParseBound(std::string_view text, int outward) const {
  switch (type_.id) {
    case TypeId::kBinary:  // The protocol doesn't say how bytes become text.
      return std::nullopt;
    case TypeId::kText:
      return TextBound(type_, text, outward);
    case TypeId::kFloat:
    case TypeId::kDouble:
      return FloatBound(ParseFloat(type_, text), was_float_, outward);
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return TimeBound(type_, ParseTime(text), outward);
    case TypeId::kDecimal:
      return DecimalBound(type_, ParseExact(type_, text), outward);
    default:
      return ParseExact(type_, text);
  }
}

/// Beside a deletion vector, a count of NULLs may be of the live rows or of all. None and all mean the same either way.
ColumnBounds StatisticsColumn::Bounds(MaybeText min, MaybeText max, std::optional<uint64_t> nulls,
                                      std::optional<uint64_t> rows) const {
  if (MayHaveAnothersNullCount(path_)) {
    nulls.reset();
  }
  ColumnBounds bounds{.lower = min ? ParseBound(*min, -1) : Cell(),
                      .upper = max ? ParseBound(*max, 1) : Cell(),
                      .may_have_values = min || max || !rows || nulls != rows,
                      .may_have_nulls = nulls != 0,
                      .may_have_nans = type_.is_float()};  // deltalake leaves NaN out.
  if (bounds.upper && bounds.lower > bounds.upper) {
    bounds.lower = bounds.upper = std::nullopt;
  }
  bounds.may_have_nans &= bounds.may_have_values;
  return bounds;
}

}  // namespace winnow::delta
