#include "jni/spark_columns.hpp"

#include <algorithm>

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
    // Spark's strings are any bytes.
    const bool fits = leaf.physical == PhysicalType::kByteArray || wanted.id == TypeId::kBinary;
    return fits ? parquet::Conversion::AsDeclared(leaf, {.id = TypeId::kBinary}) : std::nullopt;
  }
  const bool differs =
      stored == TypeId::kNull ||
      (wanted.is_float() && leaf.physical != PhysicalType::kFloat && leaf.physical != PhysicalType::kDouble) ||
      (leaf.physical == PhysicalType::kInt96 && wanted.id != TypeId::kTimestampTz);
  return differs ? std::nullopt : parquet::Conversion::AsDeclared(leaf, wanted);
}

class FieldMatcher {
 public:
  FieldMatcher(const parquet::Schema& schema, bool is_case_sensitive)
      : schema_(schema), is_case_sensitive_(is_case_sensitive) {}

  const Field* Find(const std::vector<Field>& fields, const std::string& name) const {
    RequireLikeSpark(std::ranges::none_of(fields, &Field::was_renamed), name);
    const auto found = std::ranges::find_if(fields, [&](const Field& field) {
      return field.name == name ||
             (!is_case_sensitive_ && field.name.size() == name.size() && FoldName(field.name) == FoldName(name));
    });
    if (found != fields.end()) {
      return &*found;
    }
    // Spark folds any letter.
    const bool is_ascii = std::ranges::all_of(name, [](char c) { return static_cast<uint8_t>(c) < 0x80; });
    RequireLikeSpark(is_case_sensitive_ || is_ascii, name);
    return nullptr;
  }

  ColumnPlan Match(const Field* field, const ColumnType& wanted) const {
    ColumnPlan plan{.type = &wanted, .field = field};
    if (field == nullptr) {
      return plan;
    }
    if (!wanted.is_nested()) {
      plan.conversion = field->children.empty() ? ConversionOf(schema_.leaves()[field->leaf], wanted) : std::nullopt;
      RequireLikeSpark(plan.conversion.has_value(), field->name);
      return plan;
    }
    RequireLikeSpark(field->id == wanted.id, field->name);
    if (wanted.id == TypeId::kStruct) {
      for (size_t i = 0; i < wanted.children.size(); ++i) {
        plan.children.push_back(Match(Find(field->children, wanted.child_names[i]), wanted.children[i]));
      }
      RequireLikeSpark(std::ranges::any_of(plan.children, &ColumnPlan::field), field->name);
    } else if (wanted.id == TypeId::kList) {
      plan.children = {Match(&field->children.at(0), wanted.children[0])};
    } else {
      plan.children = {MatchPair(field->children.at(0), wanted.children[0])};
    }
    return plan;
  }

 private:
  /// Writers call a map's key and value what they like.
  ColumnPlan MatchPair(const Field& pair, const ColumnType& wanted) const {
    RequireLikeSpark(pair.children.size() == 2, pair.name);
    return {.type = &wanted,
            .field = &pair,
            .children = {Match(&pair.children[0], wanted.children[0]), Match(&pair.children[1], wanted.children[1])}};
  }

  const parquet::Schema& schema_;
  bool is_case_sensitive_;
};

}  // namespace

bool HasDates(const ColumnType& type) {
  return type.id == TypeId::kDate || type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz ||
         std::ranges::any_of(type.children, HasDates);
}

ColumnPlan SparkReading::Locate(const parquet::Schema& schema, const ScanColumn& column) const {
  const FieldMatcher matcher(schema, is_case_sensitive);
  const Field* field = matcher.Find(schema.fields(), column.name);
  for (size_t i = 0; i < column.fields.size() && field != nullptr; ++i) {
    RequireLikeSpark(field->id == TypeId::kStruct, column.name);
    field = matcher.Find(field->children, column.fields[i]);
  }
  return matcher.Match(field, column.type);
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
