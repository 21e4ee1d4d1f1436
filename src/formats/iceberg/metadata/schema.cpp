#include "formats/iceberg/metadata/schema.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <set>
#include <utility>

#include "types/error.hpp"

namespace winnow::iceberg {
namespace {

/// Each level of a list or a map takes two in Parquet, where Winnow reads 200.
constexpr int kMaxDepth = 100;

// clang-format off
constexpr auto kPrimitives = std::to_array<std::pair<std::string_view, TypeId>>({
    {"boolean", TypeId::kBoolean}, {"int", TypeId::kInt32}, {"long", TypeId::kInt64},
    {"float", TypeId::kFloat}, {"double", TypeId::kDouble}, {"date", TypeId::kDate}, {"time", TypeId::kTime},
    {"timestamp", TypeId::kTimestamp}, {"timestamptz", TypeId::kTimestampTz},
    {"timestamp_ns", TypeId::kTimestampNanos}, {"timestamptz_ns", TypeId::kTimestampTzNanos},
    {"string", TypeId::kText}, {"uuid", TypeId::kUuid}, {"binary", TypeId::kBinary}, {"unknown", TypeId::kNull},
});
// clang-format on

ColumnType ParseDecimal(std::string_view parameters) {
  ColumnType type{.id = TypeId::kDecimal, .scale = -1};
  const size_t comma = parameters.find(',');
  std::from_chars(parameters.begin(), parameters.end(), type.precision);
  std::from_chars(parameters.begin() + (comma + 1), parameters.end(), type.scale);
  const bool fits = comma != std::string_view::npos && type.precision >= 1 && type.precision <= 38 && type.scale >= 0 &&
                    type.scale <= type.precision;
  return fits ? type : ColumnType{};
}

ColumnType ParsePrimitive(std::string name) {
  constexpr std::string_view kDecimal = "decimal(";
  std::erase(name, ' ');
  if (name.starts_with(kDecimal)) {
    return ParseDecimal(std::string_view(name).substr(kDecimal.size()));
  }
  if (name.starts_with("fixed[")) {
    return {.id = TypeId::kBinary};
  }
  const auto* found = std::ranges::find(kPrimitives, name, &decltype(kPrimitives)::value_type::first);
  return {.id = found == kPrimitives.end() ? TypeId::kOther : found->second};
}

ColumnType StructOf(const std::vector<Field>& fields) {
  ColumnType type{.id = TypeId::kStruct};
  for (const Field& field : fields) {
    type.children.push_back(field.type);
    type.child_names.push_back(field.name);
  }
  return type;
}

/// Returns what keeps a nested field from being read, or an empty string.
std::string FindObstacle(const Field& field) {
  std::set<std::string> names;
  for (const Field& child : field.children) {
    if (child.type.id == TypeId::kOther) {
      return child.declared_type;
    }
    if (!names.insert(FoldName(child.name)).second) {
      return "struct with fields whose names differ only in case";
    }
  }
  // The specification lets a struct have only the default {}, which stands for those of its fields.
  if (!field.initial_default.is_null() && (field.type.id != TypeId::kStruct || field.initial_default.Dump() != "{}")) {
    return field.declared_type + " with an initial-default";
  }
  return field.children.empty() ? field.declared_type + " with no fields" : "";
}

class FieldParser {
 public:
  std::vector<Field> Fields(const Json& parent, int depth) {
    Require(parent["fields"].is_array(), "a schema or a struct lacks its fields");
    std::vector<Field> fields;
    for (const Json& json : parent["fields"].Items()) {
      fields.push_back(Parse(json["id"], json["name"].Text(), json["type"], depth, json["initial-default"]));
    }
    return fields;
  }

 private:
  Field Parse(const Json& id, std::string name, const Json& type, int depth, Json initial_default = {}) {
    Require(depth < kMaxDepth, "its schema is more than 100 levels deep");
    Field field{.id = id.Integer(),
                .name = std::move(name),
                .type = {},
                .declared_type = FoldName((type.is_text() ? type : type["type"]).Text()),
                .initial_default = std::move(initial_default)};
    Require(ids_.insert(field.id).second, "two fields of a schema have the same id");
    if (field.declared_type == "struct") {
      field.children = Fields(type, depth + 1);
      field.type = StructOf(field.children);
    } else if (field.declared_type == "list") {
      field.children.push_back(Parse(type["element-id"], "element", type["element"], depth + 1));
      field.type = {.id = TypeId::kList, .children = {field.children[0].type}};
    } else if (field.declared_type == "map") {
      field.children.push_back(Parse(type["key-id"], "key", type["key"], depth + 1));
      field.children.push_back(Parse(type["value-id"], "value", type["value"], depth + 1));
      field.type = {.id = TypeId::kMap, .children = {StructOf(field.children)}};
    } else {
      field.type = ParsePrimitive(field.declared_type);
    }
    if (std::string obstacle = field.type.is_nested() ? FindObstacle(field) : ""; !obstacle.empty()) {
      field.declared_type = std::move(obstacle);
      field.type = {};
    }
    return field;
  }

  std::set<int64_t> ids_;
};

bool FindWithin(const std::vector<Field>& fields, int64_t id, FieldPath& path) {
  for (const Field& field : fields) {
    path.push_back(&field);
    if (field.id == id || (field.type.id == TypeId::kStruct && FindWithin(field.children, id, path))) {
      return true;
    }
    path.pop_back();
  }
  return false;
}

void AddNames(const Json& fields, int depth, NameMapping& mapping) {
  Require(depth < kMaxDepth, "its name mapping is more than 100 levels deep");
  for (const Json& field : fields.Items()) {
    if (const auto id = field["field-id"].MaybeInteger()) {
      mapping[*id] = field["names"].Texts();
    }
    AddNames(field["fields"], depth + 1, mapping);
  }
}

}  // namespace

Schema Schema::Parse(const Json& json) {
  return {.id = json["schema-id"].MaybeInteger().value_or(0), .fields = FieldParser().Fields(json, 0)};
}

FieldPath Schema::Find(int64_t field_id) const {
  FieldPath path;
  FindWithin(fields, field_id, path);
  return path;
}

FieldPath Schema::Find(const std::string& column, const std::vector<std::string>& within) const {
  FieldPath path;
  for (size_t level = 0; level <= within.size(); ++level) {
    const std::vector<Field>& siblings = level == 0 ? fields : path.back()->children;
    const auto found = std::ranges::find(siblings, level == 0 ? column : within[level - 1], &Field::name);
    if (found == siblings.end()) {
      return {};
    }
    path.push_back(&*found);
  }
  return path;
}

NameMapping ParseNameMapping(const Json& json) {
  NameMapping mapping;
  AddNames(json, 0, mapping);
  return mapping;
}

}  // namespace winnow::iceberg
