#include "jni/spark_types.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace winnow::jni {
namespace {

/// Pairs Spark's type names with the core's types. The first match counts, in either direction. Spark is given times of
/// day and nanosecond timestamps as plain numbers.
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

ColumnType ReadType(MessageReader& in) {
  ColumnType type{.id = FindType(in.View(), &decltype(kTypeNames)::value_type::first).second};
  type.precision = static_cast<int>(in.Number());
  type.scale = static_cast<int>(in.Number());
  type.child_names = in.List([&] { return in.Text(); });
  type.children = in.List([&] { return ReadType(in); });
  return type;
}

void WriteType(const ColumnType& type, MessageWriter& out) {
  out.Text(FindType(type.id, &decltype(kTypeNames)::value_type::second).first)
      .Number(type.precision)
      .Number(type.scale);
  out.List(type.child_names, [&](const std::string& name) { out.Text(name); });
  out.List(type.children, [&](const ColumnType& child) { WriteType(child, out); });
}

}  // namespace winnow::jni
