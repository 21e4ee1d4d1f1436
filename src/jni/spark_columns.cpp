#include "jni/spark_columns.hpp"

#include <algorithm>

#include "parquet/reader/column_matcher.hpp"

namespace winnow::jni {
namespace {

using parquet::ColumnPlan;
using parquet::Field;
using parquet::PhysicalType;

void RequireLikeSpark(bool holds, const std::string& name) {
  if (!holds) {
    throw Unsupported("its column \"" + name + "\" is stored in a way that is left to Spark");
  }
}

std::optional<parquet::Conversion> ConversionOf(const parquet::Leaf& leaf, const ColumnType& wanted) {
  const TypeId stored = leaf.type.id;
  if (wanted.id == TypeId::kText || wanted.id == TypeId::kBinary) {
    // Spark's strings may hold any bytes, so they are read as binary, with no check for UTF-8.
    const bool fits = leaf.physical == PhysicalType::kByteArray || wanted.id == TypeId::kBinary;
    return fits ? parquet::Conversion::AsDeclared(leaf, {.id = TypeId::kBinary}) : std::nullopt;
  }
  const bool differs =
      stored == TypeId::kNull ||
      (wanted.is_float() && leaf.physical != PhysicalType::kFloat && leaf.physical != PhysicalType::kDouble) ||
      (leaf.physical == PhysicalType::kInt96 && wanted.id != TypeId::kTimestampTz);
  return differs ? std::nullopt : parquet::Conversion::AsDeclared(leaf, wanted);
}

const Field* FindLikeSpark(const std::vector<Field>& siblings, const std::string& name, bool is_case_sensitive) {
  RequireLikeSpark(std::ranges::none_of(siblings, &Field::was_renamed), name);
  const auto found = std::ranges::find_if(siblings, [&](const Field& field) {
    return field.name == name ||
           (!is_case_sensitive && field.name.size() == name.size() && FoldName(field.name) == FoldName(name));
  });
  if (found != siblings.end()) {
    return &*found;
  }
  // Spark ignores the case of any letter and Winnow only that of ASCII letters, so Spark might still find a match.
  const bool is_ascii = std::ranges::all_of(name, [](char c) { return static_cast<uint8_t>(c) < 0x80; });
  RequireLikeSpark(is_case_sensitive || is_ascii, name);
  return nullptr;
}

}  // namespace

bool HasDates(const ColumnType& type) {
  return type.id == TypeId::kDate || type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz ||
         std::ranges::any_of(type.children, HasDates);
}

ColumnPlan SparkReading::Locate(const parquet::Schema& schema, const ScanColumn& column) const {
  const auto find = [&](const std::vector<Field>& siblings, const std::string& name) {
    return FindLikeSpark(siblings, name, is_case_sensitive);
  };
  auto plan = parquet::MatchColumn(schema, parquet::MakePathOfNames(column.name, column.fields), column.type,
                                   {.find = find, .convert = ConversionOf});
  RequireLikeSpark(plan.has_value(), column.name);
  return std::move(plan).value_or(ColumnPlan());
}

void SparkReading::RequireGregorian(const parquet::Footer& footer) const {
  const auto version = footer.Property("org.apache.spark.version");
  const bool dates_hold =
      version ? *version >= "3.0.0" && !footer.Property("org.apache.spark.legacyDateTime") : trusts_dates;
  const bool int96_holds =
      version ? *version >= "3.1.0" && !footer.Property("org.apache.spark.legacyINT96") : trusts_int96;
  const auto holds = [&](const parquet::Leaf& leaf) {
    return leaf.physical == PhysicalType::kInt96 ? int96_holds : dates_hold || !HasDates(leaf.type);
  };
  if (!(dates_hold && int96_holds) && !std::ranges::all_of(footer.schema()->leaves(), holds)) {
    throw Unsupported("its dates may have to be rebased from the Julian calendar");
  }
}

}  // namespace winnow::jni
