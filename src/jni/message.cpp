#include "jni/message.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace winnow::jni {
namespace {

enum class ValueTag : uint8_t { kNull, kInteger, kFloat, kBytes };

/// The core's types by their names on the JVM. Spark has no times of day or nanoseconds, and shows those as numbers.
constexpr auto kTypeNames = std::to_array<std::pair<std::string_view, TypeId>>({
    {"void", TypeId::kNull},
    {"boolean", TypeId::kBoolean},
    {"byte", TypeId::kInt8},
    {"short", TypeId::kInt16},
    {"integer", TypeId::kInt32},
    {"long", TypeId::kInt64},
    {"float", TypeId::kFloat},
    {"double", TypeId::kDouble},
    {"decimal", TypeId::kDecimal},
    {"date", TypeId::kDate},
    {"timestamp", TypeId::kTimestampTz},
    {"timestamp_ntz", TypeId::kTimestamp},
    {"string", TypeId::kText},
    {"binary", TypeId::kBinary},
    {"struct", TypeId::kStruct},
    {"array", TypeId::kList},
    {"map", TypeId::kMap},
    {"void", TypeId::kOther},
    {"long", TypeId::kTime},
    {"long", TypeId::kTimeNanos},
    {"long", TypeId::kTimestampNanos},
    {"long", TypeId::kTimestampTzNanos},
});

template <class Name, class Projection>
const auto& FindType(const Name& name, Projection projection) {
  const auto* found = std::ranges::find(kTypeNames, name, projection);
  Require(found != kTypeNames.end(), "Spark and Winnow don't share a column's type");
  return *found;
}

}  // namespace

std::string_view MessageReader::View() {
  const size_t size = Size();
  return {reinterpret_cast<const char*>(in_.Take(size)), size};
}

std::vector<size_t> MessageReader::Sizes() {
  return List([&] { return Size(); });
}

Cell MessageReader::Value() {
  switch (static_cast<ValueTag>(Number())) {
    case ValueTag::kInteger:
      return Load<Int128>(in_.Take(sizeof(Int128)));
    case ValueTag::kFloat:
      return Int128{FloatKey(std::bit_cast<double>(Number()))};
    case ValueTag::kBytes:
      return Text();
    case ValueTag::kNull:
      break;
  }
  return std::nullopt;
}

Key MessageReader::Values() {
  return List([&] { return Value(); });
}

ColumnType MessageReader::Type() {
  ColumnType type{.id = FindType(View(), &decltype(kTypeNames)::value_type::first).second};
  type.precision = static_cast<int>(Number());
  type.scale = static_cast<int>(Number());
  type.child_names = List([&] { return Text(); });
  type.children = List([&] { return Type(); });
  return type;
}

ColumnBounds MessageReader::Bounds() {
  return {.lower = Value(),
          .upper = Value(),
          .may_have_values = Flag(),
          .may_have_nulls = Flag(),
          .may_have_nans = Flag(),
          .is_doubtful = Flag()};
}

MessageWriter& MessageWriter::Text(std::string_view text) {
  Number(text.size());
  bytes_ += text;
  return *this;
}

MessageWriter& MessageWriter::Value(const Cell& cell, bool is_float) {
  if (!cell) {
    return Number(ValueTag::kNull);
  }
  if (const auto* text = std::get_if<std::string>(&*cell)) {
    return Number(ValueTag::kBytes).Text(*text);
  }
  const Int128 number = std::get<Int128>(*cell);
  return is_float ? Number(ValueTag::kFloat).Number(std::bit_cast<int64_t>(FloatOfKey(static_cast<int64_t>(number))))
                  : Number(ValueTag::kInteger).Number(number).Number(number >> 64);
}

MessageWriter& MessageWriter::Values(const Key& cells, bool are_floats) {
  return List(cells, [&](const Cell& cell) { Value(cell, are_floats); });
}

MessageWriter& MessageWriter::Type(const ColumnType& type) {
  Text(FindType(type.id, &decltype(kTypeNames)::value_type::second).first).Number(type.precision).Number(type.scale);
  List(type.child_names, [&](const std::string& name) { Text(name); });
  return List(type.children, [&](const ColumnType& child) { Type(child); });
}

MessageWriter& MessageWriter::Bounds(const ColumnBounds& bounds) {
  Value(bounds.lower).Value(bounds.upper);
  return Number(bounds.may_have_values)
      .Number(bounds.may_have_nulls)
      .Number(bounds.may_have_nans)
      .Number(bounds.is_doubtful);
}

}  // namespace winnow::jni
