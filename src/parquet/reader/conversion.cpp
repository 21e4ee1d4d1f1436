#include "parquet/reader/conversion.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "encoding/utf8.hpp"
#include "filter/kernels/kernels.hpp"

namespace winnow::parquet {
namespace {

using Value = std::span<const uint8_t>;

constexpr int64_t kMicrosPerDay = 86'400'000'000;

struct Interval {
  int32_t months;
  int32_t days;
  int64_t micros;
};

template <class Convert>
void Map(const PlainValues& values, RowSet positions, uint8_t* out, const Convert& convert) {
  // Members are copied to locals, as a store through `out` could alias them and force a reload for each value.
  const uint8_t* data = values.data.data();
  const auto put = [&](size_t i, const auto& value) { Store(value, out + i * sizeof(value)); };
  if (const size_t width = values.width; width != 0) {
    positions.ForEach([=](size_t i, size_t at) { put(i, convert(Value(data + at * width, width))); });
    return;
  }
  const uint32_t* starts = values.Starts();
  const uint32_t gap = values.gap;
  positions.ForEach(
      [=](size_t i, size_t at) { put(i, convert(Value(data + starts[at], starts[at + 1] - starts[at] - gap))); });
}

int64_t LoadInteger(Value value) {
  return value.size() == 4 ? Load<int32_t>(value.data()) : Load<int64_t>(value.data());
}

UInt128 LoadBigEndian128(const uint8_t* bytes) {
  return UInt128{__builtin_bswap64(Load<uint64_t>(bytes))} << 64 | __builtin_bswap64(Load<uint64_t>(bytes + 8));
}

bool IsNegative(Value big_endian) { return !big_endian.empty() && big_endian.front() >= 0x80; }

template <class T>
T DecimalOf(Value big_endian) {
  constexpr size_t kWidest = sizeof(Int128);
  if (big_endian.empty()) {
    return 0;
  }
  for (; big_endian.size() > kWidest; big_endian = big_endian.subspan(1)) {
    Require(big_endian[0] == (IsNegative(big_endian.subspan(1)) ? 0xFF : 0), "a decimal has more than 128 bits");
  }
  // This loads 16 bytes, which the padding allows. The shift drops the extra ones, and extends the sign.
  const auto value = static_cast<Int128>(LoadBigEndian128(big_endian.data())) >> (8 * (kWidest - big_endian.size()));
  Require(value == static_cast<T>(value), "a decimal is too large for its precision");
  return static_cast<T>(value);
}

/// Rounds eight bytes at a time, and so to the same double as DuckDB.
double WideDecimalOf(Value big_endian, double ten_to_scale) {
  const bool negative = IsNegative(big_endian);
  double magnitude = 0;
  while (!big_endian.empty()) {
    const size_t size = std::min<size_t>(8, big_endian.size());
    uint64_t word = 0;
    for (const uint8_t byte : big_endian.first(size)) {
      word = word << 8 | (negative ? byte ^ 0xFFU : byte);
    }
    magnitude = std::ldexp(magnitude, static_cast<int>(8 * size)) + static_cast<double>(word);
    big_endian = big_endian.subspan(size);
  }
  return (negative ? -(magnitude + 1) : magnitude) / ten_to_scale;
}

float Float16Of(Value value) {
  const auto bits = Load<uint16_t>(value.data());
  const int exponent = (bits >> 10) & 0x1F;
  const int fraction = bits & 0x3FF;
  float magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
  if (exponent != 0x1F) {
    magnitude = std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 1024), std::max(exponent, 1) - 25);
  }
  return bits >= 0x8000 ? -magnitude : magnitude;
}

int64_t MicrosOfMillis(Value value) {
  constexpr int64_t kInfinity = std::numeric_limits<int64_t>::max();
  const auto millis = Load<int64_t>(value.data());
  int64_t micros = millis;
  Require(millis == kInfinity || millis == -kInfinity || !__builtin_mul_overflow(millis, 1000, &micros),
          "a timestamp is out of range");
  return micros;
}

constexpr int64_t kJulianDayOfEpoch = 2'440'588;

int64_t NanosOfInt96(Value value) {
  const Int128 days = Load<uint32_t>(value.data() + 8) - kJulianDayOfEpoch;
  const Int128 nanos = days * kMicrosPerDay * 1000 + Load<int64_t>(value.data());
  Require(nanos == static_cast<int64_t>(nanos), "a timestamp with nanoseconds lies outside the years 1678 to 2261");
  return static_cast<int64_t>(nanos);
}

int64_t MicrosOfInt96(Value value) {
  const int64_t days = Load<uint32_t>(value.data() + 8) - kJulianDayOfEpoch;
  int64_t micros = 0;
  Require(!__builtin_mul_overflow(days, kMicrosPerDay, &micros) &&
              !__builtin_add_overflow(micros, Load<int64_t>(value.data()) / 1000, &micros),
          "an INT96 timestamp is out of range");
  return micros;
}

/// Java's readers take the day as signed and let the sum wrap, which undoes the overflow in Spark's writing of
/// far-future years.
int64_t MicrosOfJavaInt96(Value value) {
  const auto days = static_cast<int32_t>(Load<uint32_t>(value.data() + 8) - kJulianDayOfEpoch);
  return static_cast<int64_t>(Int128{days} * kMicrosPerDay + Load<int64_t>(value.data()) / 1000);
}

int64_t TicksPerDay(TimeUnit unit) {
  if (unit == TimeUnit::kMicros) {
    return kMicrosPerDay;
  }
  return unit == TimeUnit::kMillis ? kMicrosPerDay / 1000 : kMicrosPerDay * 1000;
}

int64_t TimeOf(Value value, TimeUnit unit) {
  const int64_t ticks = LoadInteger(value);
  Require(ticks >= 0 && ticks <= TicksPerDay(unit), "a TIME value is not within a day");
  return unit == TimeUnit::kMillis ? ticks * 1000 : ticks;
}

/// Encodes a TIMETZ as DuckDB does: microseconds in the upper 40 bits, and the code for offset zero below them.
int64_t UtcTimeOf(Value value, TimeUnit unit) {
  constexpr int64_t kUtc = 16 * 60 * 60 - 1;
  const int64_t day = TicksPerDay(unit);
  const int64_t stored = LoadInteger(value);
  const int64_t ticks = stored == day ? day : (stored % day + day) % day;
  return static_cast<int64_t>(Int128{ticks} * kMicrosPerDay / day) << 24 | kUtc;
}

Interval IntervalOf(Value value) {
  return {.months = Load<int32_t>(value.data()),
          .days = Load<int32_t>(value.data() + 4),
          .micros = int64_t{Load<uint32_t>(value.data() + 8)} * 1000};
}

/// With the top bit flipped, signed order is the order of the bytes.
Int128 UuidOf(Value value) { return static_cast<Int128>(LoadBigEndian128(value.data()) ^ (UInt128{1} << 127)); }

StringRef StringOf(Value value) { return {value.data(), static_cast<uint32_t>(value.size())}; }

StringRef CheckedTextOf(Value value) {
  Require(IsUtf8(value), "a string is not valid UTF-8");
  return StringOf(value);
}

/// One pass over all the bytes is cheaper than a check of each string, unless few of them are wanted.
bool IsKnownAscii(const PlainValues& values, size_t wanted) {
  if (!values.is_ascii && wanted >= std::min<size_t>(values.count / 8, 256)) {
    values.is_ascii = IsAscii({values.data.data(), values.data.size()});
  }
  return values.is_ascii.value_or(false);
}

}  // namespace

void CopyValues(const uint8_t* values, size_t width, RowSet positions, uint8_t* out) {
  if (positions.is_run()) {
    std::memcpy(out, values + positions.front() * width, positions.size() * width);
  } else if (width == 4) {
    ActiveKernels().gather32(values, positions.list(), positions.size(), out);
  } else if (width == 8) {
    ActiveKernels().gather64(values, positions.list(), positions.size(), out);
  } else if (width == 16) {
    positions.ForEach([=](size_t i, size_t at) { std::memcpy(out + i * 16, values + at * 16, 16); });
  } else if (width == 2) {
    positions.ForEach([=](size_t i, size_t at) { std::memcpy(out + i * 2, values + at * 2, 2); });
  } else {
    positions.ForEach([=](size_t i, size_t at) { out[i] = values[at]; });
  }
}

Conversion::Conversion(const Leaf& leaf, const ColumnType& wanted)
    : leaf_(&leaf), storage_(StorageOf(wanted)), width_(WidthOf(storage_)), step_(ChooseStep(wanted.id)) {}

std::optional<Conversion> Conversion::To(const Leaf& leaf, const ColumnType& wanted, bool binary_as_text) {
  const ColumnType& stored = leaf.type;
  const bool same = stored.id == wanted.id && stored.scale == wanted.scale && stored.precision == wanted.precision;
  const bool wider = (stored.is_signed_integer() && wanted.is_signed_integer() && stored.id < wanted.id) ||
                     (stored.id == TypeId::kFloat && leaf.width() == 4 && wanted.id == TypeId::kDouble);
  if (stored.id == TypeId::kBinary && binary_as_text) {
    return wanted.id == TypeId::kText ? std::optional(Conversion(leaf, wanted)) : std::nullopt;
  }
  const bool fits = same || wider || (stored.id == TypeId::kNull && !wanted.is_nested());
  return fits && wanted.id != TypeId::kOther ? std::optional(Conversion(leaf, wanted)) : std::nullopt;
}

std::optional<Conversion> Conversion::AsDeclared(const Leaf& leaf, const ColumnType& wanted) {
  const auto are_among = [&](std::initializer_list<TypeId> stored, std::initializer_list<TypeId> declared) {
    return std::ranges::count(stored, leaf.type.id) > 0 && std::ranges::count(declared, wanted.id) > 0;
  };
  const auto micros = {TypeId::kTimestamp, TypeId::kTimestampTz};
  const auto nanos = {TypeId::kTimestampNanos, TypeId::kTimestampTzNanos};
  const auto strings = {TypeId::kText, TypeId::kJson, TypeId::kBinary};
  const auto uuids = {TypeId::kUuid, TypeId::kBinary};
  const bool is_wider_decimal = are_among({TypeId::kDecimal}, {TypeId::kDecimal}) && leaf.type.scale == wanted.scale &&
                                leaf.type.precision <= wanted.precision;
  const bool fits = is_wider_decimal || are_among(micros, micros) || are_among(nanos, nanos) ||
                    are_among(strings, strings) || (leaf.width() == sizeof(Int128) && are_among(uuids, uuids)) ||
                    are_among({TypeId::kUInt8, TypeId::kUInt16}, {TypeId::kInt32, TypeId::kInt64}) ||
                    (leaf.physical == PhysicalType::kInt96 && are_among(micros, nanos)) ||
                    (leaf.element.unit != TimeUnit::kNanos && are_among({TypeId::kTimeTz}, {TypeId::kTime}));
  if (!fits) {
    return To(leaf, wanted, /*binary_as_text=*/false);
  }
  Conversion conversion(leaf, wanted);
  if (conversion.step_ == Step::kInt96) {
    conversion.step_ = Step::kJavaInt96;
  }
  return conversion;
}

Conversion Conversion::Mapping(const Leaf& leaf, const ColumnType& wanted, IntegerMap map) {
  Conversion conversion(leaf, wanted);
  conversion.step_ = Step::kMapping;
  conversion.map_ = std::move(map);
  return conversion;
}

ColumnBounds Conversion::MapBounds(ColumnBounds of_leaf) const {
  const bool is_millis = leaf_->element.unit == TimeUnit::kMillis;  // Their bounds are in microseconds.
  for (Cell* bound : {&of_leaf.lower, &of_leaf.upper}) {
    try {
      const Int128 stored = *bound ? std::get<Int128>(**bound) : 0;
      const Int128 mapped = map_(is_millis && stored % 1000 == 0 ? stored / 1000 : stored);
      const bool fits = VisitStorage(storage_, [&]<class T>(std::type_identity<T>) {
        if constexpr (std::is_same_v<T, StringRef>) {
          return false;
        } else {
          return static_cast<Int128>(static_cast<T>(mapped)) == mapped;
        }
      });
      const Int128 key = storage_ == Storage::kDouble ? FloatKey(static_cast<double>(mapped)) : mapped;
      *bound = *bound && fits ? Cell(key) : Cell();
    } catch (const FormatError&) {
      bound->reset();
    }
  }
  return of_leaf;
}

Conversion::Step Conversion::ChooseStep(TypeId wanted) const {
  const bool is_bytes = IsByteArray(leaf_->physical);
  switch (wanted) {
    case TypeId::kText:
    case TypeId::kJson:
      return Step::kText;
    case TypeId::kBinary:
    case TypeId::kGeometry:
      return Step::kBinary;
    case TypeId::kUuid:
      return Step::kUuid;
    case TypeId::kInterval:
      return Step::kInterval;
    case TypeId::kTime:
    case TypeId::kTimeNanos:
      return Step::kTime;
    case TypeId::kTimeTz:
      return Step::kTimeTz;
    case TypeId::kFloat:
      return is_bytes ? Step::kFloat16 : Step::kCopy;
    case TypeId::kDouble:
      if (is_bytes) {
        return Step::kDecimalBytesToDouble;
      }
      return leaf_->physical == PhysicalType::kFloat ? Step::kWidenFloat : Step::kCopy;
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      if (leaf_->physical == PhysicalType::kInt96) {
        return Step::kInt96;
      }
      return leaf_->element.unit == TimeUnit::kMillis ? Step::kTimestampMillis : Step::kCopy;
    default:
      if (leaf_->physical == PhysicalType::kInt96) {
        return Step::kInt96Nanos;
      }
      if (is_bytes) {
        return Step::kDecimalBytes;
      }
      return leaf_->width() == width_ ? Step::kCopy : Step::kResizeInteger;
  }
}

void Conversion::ApplyToInteger(const PlainValues& values, RowSet positions, uint8_t* out) const {
  VisitStorage(storage_, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T> || std::is_same_v<T, Int128>) {
      if (step_ == Step::kDecimalBytes) {
        Map(values, positions, out, [](Value value) { return DecimalOf<T>(value); });
      } else {
        Map(values, positions, out, [](Value value) { return static_cast<T>(LoadInteger(value)); });
      }
    }
  });
}

void Conversion::ApplyMapping(const PlainValues& values, RowSet positions, uint8_t* out) const {
  const auto load = [&](Value value) -> Int128 {
    if (leaf_->physical == PhysicalType::kInt96) {
      return MicrosOfJavaInt96(value);
    }
    if (leaf_->type.is_unsigned_integer()) {
      return value.size() == 4 ? Load<uint32_t>(value.data()) : Load<uint64_t>(value.data());
    }
    return IsByteArray(leaf_->physical) ? DecimalOf<Int128>(value) : LoadInteger(value);
  };
  VisitStorage(storage_, [&]<class T>(std::type_identity<T>) {
    if constexpr (!std::is_same_v<T, StringRef>) {
      Map(values, positions, out, [&](Value value) {
        const Int128 mapped = map_(load(value));
        Require(static_cast<Int128>(static_cast<T>(mapped)) == mapped, "a value is out of range for its column's type");
        return static_cast<T>(mapped);
      });
    }
  });
}

void Conversion::Apply(const PlainValues& values, RowSet positions, uint8_t* out) const {
  const auto map = [&](const auto& convert) { Map(values, positions, out, convert); };
  const TimeUnit unit = leaf_->element.unit;
  switch (step_) {
    case Step::kCopy:
      return CopyValues(values.data.data(), width_, positions, out);
    case Step::kResizeInteger:
    case Step::kDecimalBytes:
      return ApplyToInteger(values, positions, out);
    case Step::kMapping:
      return ApplyMapping(values, positions, out);
    case Step::kWidenFloat:
      return map([](Value value) { return double{Load<float>(value.data())}; });
    case Step::kFloat16:
      return map(Float16Of);
    case Step::kDecimalBytesToDouble:
      return map([divisor = std::pow(10, leaf_->element.scale)](Value value) { return WideDecimalOf(value, divisor); });
    case Step::kTimestampMillis:
      return map([](Value value) { return MicrosOfMillis(value); });
    case Step::kInt96:
      return map([](Value value) { return MicrosOfInt96(value); });
    case Step::kJavaInt96:
      return map([](Value value) { return MicrosOfJavaInt96(value); });
    case Step::kInt96Nanos:
      return map(NanosOfInt96);
    case Step::kTime:
      return map([unit](Value value) { return TimeOf(value, unit); });
    case Step::kTimeTz:
      return map([unit](Value value) { return UtcTimeOf(value, unit); });
    case Step::kInterval:
      return map(IntervalOf);
    case Step::kUuid:
      return map([](Value value) { return UuidOf(value); });
    case Step::kText:
      if (!IsKnownAscii(values, positions.size())) {
        return map([](Value value) { return CheckedTextOf(value); });
      }
      [[fallthrough]];
    case Step::kBinary:
      return map([](Value value) { return StringOf(value); });
  }
}

}  // namespace winnow::parquet
