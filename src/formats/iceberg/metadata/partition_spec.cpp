#include "formats/iceberg/metadata/partition_spec.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <limits>
#include <utility>

#include "formats/iceberg/metadata/values.hpp"
#include "types/arithmetic.hpp"
#include "types/error.hpp"

namespace winnow::iceberg {
namespace {

constexpr int64_t kFirstPartitionFieldId = 1000;
constexpr int kEpochYear = 1970;
/// With a wider one, Java's `truncate` overflows on ordinary numbers.
constexpr int64_t kMaxWidth = int64_t{1} << 30;

// clang-format off
constexpr auto kTransforms = std::to_array<std::pair<std::string_view, Transform>>({
    {"void", Transform::kVoid}, {"identity", Transform::kIdentity}, {"year", Transform::kYear},
    {"month", Transform::kMonth}, {"day", Transform::kDay}, {"hour", Transform::kHour},
    {"truncate", Transform::kTruncate}, {"bucket", Transform::kBucket},
});
// clang-format on

void ParseTransform(std::string text, PartitionField& field) {
  std::erase(text, ' ');
  const size_t bracket = text.find('[');
  const auto* known =
      std::ranges::find(kTransforms, text.substr(0, bracket), &decltype(kTransforms)::value_type::first);
  if (bracket != std::string::npos) {
    std::from_chars(text.data() + bracket + 1, text.data() + text.size(), field.parameter);
  }
  if (known != kTransforms.end()) {
    const bool has_parameter = known->second == Transform::kTruncate || known->second == Transform::kBucket;
    const bool fits =
        has_parameter ? field.parameter > 0 && field.parameter <= kMaxWidth : bracket == std::string::npos;
    field.transform = fits ? known->second : Transform::kUnknown;
  }
}

ColumnType TypeOfValues(Transform transform, const ColumnType& source) {
  const bool is_time = IsTimestamp(source) || (source.id == TypeId::kDate && transform != Transform::kHour);
  switch (transform) {
    case Transform::kIdentity:
      return source.is_ordered() ? source : ColumnType{};
    case Transform::kYear:
    case Transform::kMonth:
    case Transform::kHour:
      return {.id = is_time ? TypeId::kInt32 : TypeId::kOther};
    case Transform::kDay:
      return {.id = is_time ? TypeId::kDate : TypeId::kOther};
    case Transform::kTruncate:
      return source.is_signed_integer() || source.id == TypeId::kDecimal || source.id == TypeId::kText ||
                     source.id == TypeId::kBinary
                 ? source
                 : ColumnType{};
    case Transform::kBucket:
      return {.id = source.is_ordered() && !source.is_float() ? TypeId::kInt32 : TypeId::kOther};
    default:
      return {};
  }
}

/// Returns the first value of a date or timestamp that lies in this period since 1970, which is in UTC.
std::optional<Int128> StartOfPeriod(Transform transform, Int128 period, const ColumnType& source) {
  if (transform == Transform::kHour || transform == Transform::kDay) {
    return period * TicksPerDay(source) / (transform == Transform::kHour ? 24 : 1);
  }
  const Int128 months = transform == Transform::kYear ? 12 * period : period;
  const Int128 years = FloorDivide(months, 12);
  const auto day = DayOf(kEpochYear + years, static_cast<unsigned>(months - 12 * years + 1), 1);
  return day ? std::optional(*day * TicksPerDay(source)) : std::nullopt;
}

void WidenToPeriods(Transform transform, const ColumnType& source, ColumnBounds& bounds) {
  if (bounds.lower) {
    // Up to 0.10, Java put a time before 1970 into the period after its own.
    const Int128 first = std::get<Int128>(*bounds.lower);
    bounds.lower = StartOfPeriod(transform, first <= 0 ? first - 1 : first, source);
  }
  if (bounds.upper) {
    const auto next = StartOfPeriod(transform, std::get<Int128>(*bounds.upper) + 1, source);
    bounds.upper = next ? Cell(*next - 1) : Cell();
  }
}

void WidenToTruncated(int64_t width, const ColumnType& source, ColumnBounds& bounds) {
  if (!bounds.upper) {
    return;
  }
  if (const auto* text = std::get_if<std::string>(&*bounds.upper)) {
    bounds.upper = std::cmp_less(text->size(), width) ? bounds.upper : UpperBoundOfPrefix(source, *text);
    return;
  }
  // Java rounds the lowest integers down past their minimum, which wraps them around to just below their maximum.
  const Int128 last = std::get<Int128>(*bounds.upper);
  const auto is_near = [&](Int128 most) { return last <= most && last > most - width; };
  if (is_near(std::numeric_limits<int32_t>::max()) || is_near(std::numeric_limits<int64_t>::max()) ||
      last >= PowerOfTen(38)) {
    bounds.lower = bounds.upper = std::nullopt;
  } else {
    bounds.upper = last + width - 1;
  }
}

/// Computes the 32-bit MurmurHash3 for x86, with the seed 0.
uint32_t Murmur3(std::string_view bytes) {
  uint32_t hash = 0;
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint32_t)) {
    uint32_t word = 0;
    const size_t size = std::min(sizeof(word), bytes.size() - at);
    std::memcpy(&word, bytes.data() + at, size);
    hash ^= std::rotl(word * 0xCC9E'2D51U, 15) * 0x1B87'3593U;
    hash = size == sizeof(word) ? std::rotl(hash, 13) * 5 + 0xE654'6B64U : hash;
  }
  hash ^= static_cast<uint32_t>(bytes.size());
  hash = (hash ^ hash >> 16) * 0x85EB'CA6BU;
  hash = (hash ^ hash >> 13) * 0xC2B2'AE35U;
  return hash ^ hash >> 16;
}

std::string BytesToHash(Int128 number, const ColumnType& type) {
  if (type.id == TypeId::kUuid) {
    return UuidBytes(number);
  }
  if (type.id == TypeId::kDecimal) {  // The fewest bytes of two's complement, the highest first.
    std::string bytes(1, static_cast<char>(number));
    for (; number != static_cast<int8_t>(number); number >>= 8) {
      bytes.insert(bytes.begin(), static_cast<char>(number >> 8));
    }
    return bytes;
  }
  const auto wide = static_cast<int64_t>(TicksPerDay(type) == kNanosPerDay ? FloorDivide(number, 1000) : number);
  return {reinterpret_cast<const char*>(&wide), sizeof(wide)};
}

}  // namespace

ColumnBounds PartitionField::SourceBounds(const ColumnBounds& values, const ColumnType& source) const {
  if (!HasSameScalars(type, TypeOfValues(transform, source))) {
    return {};
  }
  // Each transform gives NULL just for NULL, and all but `kBucket` keep the order.
  ColumnBounds bounds = values;
  if (transform == Transform::kBucket || source.id == TypeId::kUuid) {
    bounds.lower = bounds.upper = std::nullopt;
  } else if (transform == Transform::kTruncate) {
    WidenToTruncated(parameter, source, bounds);
  } else if (transform != Transform::kIdentity) {
    WidenToPeriods(transform, source, bounds);
  }
  return bounds;
}

std::optional<Scalar> PartitionField::BucketOf(const Scalar& value, const ColumnType& source) const {
  const auto* text = std::get_if<std::string>(&value);
  // Before 0.13, Java hashed text wrongly if it had a character of four bytes.
  if (source.id == TypeId::kText &&
      std::ranges::any_of(*text, [](char c) { return static_cast<uint8_t>(c) >= 0xF0; })) {
    return std::nullopt;
  }
  const uint32_t hash = Murmur3(text != nullptr ? *text : BytesToHash(std::get<Int128>(value), source));
  return Int128{(hash & std::numeric_limits<int32_t>::max()) % parameter};
}

std::string PartitionField::Show(const Scalar& value) const {
  const bool is_period =
      transform == Transform::kYear || transform == Transform::kMonth || transform == Transform::kHour;
  const ColumnType timestamp{.id = TypeId::kTimestamp};
  const auto start = is_period ? StartOfPeriod(transform, std::get<Int128>(value), timestamp) : std::nullopt;
  if (!start) {
    return ToText(type, value);
  }
  std::string text = ToText(timestamp, *start);
  std::ranges::replace(text, 'T', '-');
  const std::string_view finer = transform == Transform::kYear ? "-01-01-00:00:00" : "-01-00:00:00";
  return text.substr(0, transform == Transform::kHour ? text.find(':') : text.size() - finer.size());
}

PartitionSpec PartitionSpec::Parse(int64_t id, const Json& fields, const std::function<const Field*(int64_t)>& find) {
  PartitionSpec spec{.id = id, .fields = {}};
  Require(fields.is_array(), "a partition spec lacks its fields");
  for (const Json& json : fields.Items()) {
    PartitionField field{
        .id = json["field-id"].MaybeInteger().value_or(kFirstPartitionFieldId + std::ssize(spec.fields)),
        .name = json["name"].Text(),
        .source_id = json["source-id"].MaybeInteger().value_or(-1)};
    ParseTransform(FoldName(json["transform"].Text()), field);
    if (const Field* source = json["source-ids"].Items().size() > 1 ? nullptr : find(field.source_id)) {
      field.type = TypeOfValues(field.transform, source->type);
    }
    spec.fields.push_back(std::move(field));
  }
  return spec;
}

bool PartitionSpec::is_unpartitioned() const {
  return std::ranges::count(fields, Transform::kVoid, &PartitionField::transform) == std::ssize(fields);
}

std::optional<size_t> PartitionSpec::FindIdentity(const Field& column) const {
  const auto found = std::ranges::find_if(fields, [&](const PartitionField& field) {
    return field.source_id == column.id && field.transform == Transform::kIdentity &&
           HasSameScalars(field.type, column.type);
  });
  return found == fields.end() ? std::nullopt : std::optional<size_t>(found - fields.begin());
}

ColumnBounds PartitionSpec::SourceBounds(const Field& column, const std::function<ColumnBounds(size_t)>& values) const {
  ColumnBounds bounds;
  for (size_t place = 0; place < fields.size(); ++place) {
    if (fields[place].source_id == column.id) {
      bounds.Narrow(fields[place].SourceBounds(values(place), column.type));
    }
  }
  return bounds;
}

}  // namespace winnow::iceberg
