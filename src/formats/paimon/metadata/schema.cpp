#include "formats/paimon/metadata/schema.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <set>
#include <sstream>
#include <string_view>

namespace winnow::paimon {
namespace {

/// Bounds the recursion, so that a damaged schema can't overflow the stack.
constexpr int kMaxTypeNesting = 64;
constexpr int kAnyLength = std::numeric_limits<int>::max();
constexpr int64_t kNewestSchemaVersion = 3;

struct TypeName {
  std::string_view name;
  TypeId id;
  int precision = 0;  ///< The default, for a type that states none.
};

// NOLINTBEGIN(modernize-use-designated-initializers): a table
// clang-format off
constexpr auto kTypeNames = std::to_array<TypeName>({
    {"BOOLEAN", TypeId::kBoolean}, {"TINYINT", TypeId::kInt8}, {"SMALLINT", TypeId::kInt16}, {"INT", TypeId::kInt32},
    {"INTEGER", TypeId::kInt32}, {"BIGINT", TypeId::kInt64}, {"FLOAT", TypeId::kFloat}, {"DOUBLE", TypeId::kDouble},
    {"DECIMAL", TypeId::kDecimal, 10}, {"DATE", TypeId::kDate}, {"TIME", TypeId::kTime},
    {"TIMESTAMP", TypeId::kTimestamp, 6}, {"TIMESTAMP_LTZ", TypeId::kTimestampTz, 6},
    {"STRING", TypeId::kText, kAnyLength}, {"VARCHAR", TypeId::kText, 1}, {"CHAR", TypeId::kText, 1},
    {"BYTES", TypeId::kBinary, kAnyLength}, {"VARBINARY", TypeId::kBinary, 1}, {"BINARY", TypeId::kBinary, 1},
});
// clang-format on
// NOLINTEND(modernize-use-designated-initializers)

std::string FirstWord(const std::string& text) { return text.substr(0, text.find_first_of(" (<")); }

void ReadNumberAfter(char mark, const std::string& text, int& number) {
  if (const size_t at = text.find(mark); at != std::string::npos) {
    const size_t first = std::min(text.size(), text.find_first_not_of(' ', at + 1));
    const bool is_read = std::from_chars(text.data() + first, text.data() + text.size(), number).ec == std::errc();
    Require(is_read && number >= 0, "a type's length or precision is malformed");
  }
}

DataType ParseFlatType(const std::string& text) {
  const std::string name = FirstWord(text);
  const auto* known = std::ranges::find(kTypeNames, name, &TypeName::name);
  if (known == kTypeNames.end()) {
    return {.text = text};
  }
  DataType type{
      .id = known->id, .precision = known->precision, .is_padded = name == "CHAR" || name == "BINARY", .text = text};
  ReadNumberAfter('(', text, type.precision);
  ReadNumberAfter(',', text, type.scale);
  if (type.id == TypeId::kDecimal) {
    Require(type.precision >= 1 && type.precision <= 38 && type.scale <= type.precision, "a DECIMAL is out of range");
  } else if (type.is_timestamp() || type.id == TypeId::kTime) {
    Require(type.precision <= 9, "a time has over nine digits");
  }
  if (type.has_zone() || (type.is_timestamp() && text.find("WITH LOCAL") != std::string::npos)) {
    type.id = type.precision > 6 ? TypeId::kTimestampTzNanos : TypeId::kTimestampTz;
  } else if (type.is_timestamp() && type.precision > 6) {
    type.id = TypeId::kTimestampNanos;
  }
  return type;
}

std::vector<DataField> ParseFields(const Json& json, int depth);

DataType ParseType(const Json& json, int depth) {
  Require(depth < kMaxTypeNesting, "a type is nested too deeply");
  if (json.is_text()) {
    return ParseFlatType(json.Text());
  }
  DataType type{.text = FirstWord(json["type"].Text())};
  const auto add = [&](const char* name, DataType child) {
    type.children.push_back({.name = name, .type = std::move(child)});
  };
  if (type.text == "ROW") {
    type.children = ParseFields(json["fields"], depth + 1);
    type.id = type.children.empty() ? TypeId::kOther : TypeId::kStruct;
  } else if (type.text == "ARRAY") {
    type.id = TypeId::kList;
    add("element", ParseType(json["element"], depth + 1));
  } else if (type.text == "MAP" || type.text == "MULTISET") {
    type.id = TypeId::kMap;
    add("key", ParseType(json[type.text == "MAP" ? "key" : "element"], depth + 1));
    add("value", type.text == "MAP" ? ParseType(json["value"], depth + 1) : ParseFlatType("INT"));
  }
  return type;
}

std::vector<DataField> ParseFields(const Json& json, int depth) {
  std::vector<DataField> fields;
  std::set<int64_t> ids;
  std::set<std::string> names;
  for (const Json& field : json.Items()) {
    fields.push_back(
        {.id = field["id"].Integer(), .name = field["name"].Text(), .type = ParseType(field["type"], depth)});
    const Json type = field["type"];
    fields.back().type.is_required = (type.is_text() ? type : type["type"]).Text().ends_with("NOT NULL");
    Require(!fields.back().name.empty(), "its schema has a field with no name");
    Require(ids.insert(fields.back().id).second && names.insert(fields.back().name).second,
            "its schema has two fields with the same id or name");
  }
  return fields;
}

const DataField& FieldNamed(const std::vector<DataField>& fields, const std::string& name) {
  const DataField* field = FindByName(fields, name);
  if (field == nullptr) {
    throw FormatError("its schema names a column \"" + name + "\" that it lacks");
  }
  return *field;
}

}  // namespace

ColumnType DataType::ToColumnType() const {
  ColumnType type{.id = id};
  if (id == TypeId::kDecimal) {
    type.precision = precision;
    type.scale = scale;
  }
  for (const DataField& child : children) {
    type.children.push_back(child.type.ToColumnType());
    type.child_names.push_back(child.name);
  }
  if (std::ranges::count(type.children, TypeId::kOther, &ColumnType::id) > 0) {
    return {};
  }
  if (id != TypeId::kMap) {
    return type;
  }
  type.id = TypeId::kStruct;
  return {.id = TypeId::kMap, .children = {std::move(type)}};
}

const DataField* FindById(const std::vector<DataField>& fields, int64_t id) {
  const auto found = std::ranges::find(fields, id, &DataField::id);
  return found == fields.end() ? nullptr : &*found;
}

const DataField* FindByName(const std::vector<DataField>& fields, const std::string& name) {
  const auto found = std::ranges::find(fields, name, &DataField::name);
  return found == fields.end() ? nullptr : &*found;
}

Schema Schema::Parse(const Json& json) {
  const int64_t version = json["version"].MaybeInteger().value_or(kNewestSchemaVersion);  // A catalog gives none.
  if (version < 1 || version > kNewestSchemaVersion) {
    throw FormatError("Winnow doesn't read Paimon schemas of version " + std::to_string(version));
  }
  for (const std::string key : {"fields", "partitionKeys", "primaryKeys", "options"}) {
    if (json[key].is_null()) {
      throw FormatError("its schema's \"" + key + "\" is missing");
    }
  }
  Schema schema;
  schema.json = json;
  schema.fields = ParseFields(json["fields"], 0);
  Require(!schema.fields.empty(), "its schema has no columns");
  for (const std::string& name : json["partitionKeys"].Texts()) {
    schema.partition_keys.push_back(FieldNamed(schema.fields, name));
  }
  for (const std::string& name : json["primaryKeys"].Texts()) {
    schema.has_primary_key = true;
    if (FindByName(schema.partition_keys, name) == nullptr) {
      schema.keys.push_back(FieldNamed(schema.fields, name));
    }
  }
  for (const auto& [name, value] : json["options"].Members()) {
    schema.options[name] = value.MaybeText().value_or("");
  }
  return schema;
}

std::string Schema::Option(const std::string& name, const std::string& otherwise) const {
  const auto found = options.find(name);
  return found == options.end() ? otherwise : found->second;
}

bool Schema::Flag(const std::string& name, bool otherwise) const {
  return options.contains(name) ? FoldName(Option(name)) == "true" : otherwise;
}

bool Schema::hides_level_zero() const {
  const bool waits_for_compaction =
      Flag("deletion-vectors.enabled") ? !Flag("deletion-vectors.merge-on-read") : keeps_first_row();
  return has_primary_key && waits_for_compaction && FoldName(Option("batch-scan-mode")) != "compact";
}

bool Schema::ignores_retractions() const {
  for (const char* name :
       {"ignore-delete", "first-row.ignore-delete", "deduplicate.ignore-delete", "partial-update.ignore-delete"}) {
    if (options.contains(name)) {
      return Flag(name);  // The first that is set counts, whatever the merge engine.
    }
  }
  return false;
}

bool Schema::IsFileConstant(const DataField& field) const {
  return FindById(partition_keys, field.id) != nullptr && !field.type.is_float();
}

bool Schema::HasKeysOf(const Schema& other) const {
  const auto are_same = [](const std::vector<DataField>& a, const std::vector<DataField>& b) {
    return std::ranges::equal(a, b, {}, &DataField::id, &DataField::id);
  };
  return are_same(partition_keys, other.partition_keys) && are_same(keys, other.keys);
}

std::vector<DataField> Schema::FieldsOf(const std::string& option) const {
  std::vector<DataField> listed;
  std::istringstream names(Option(option));
  for (std::string name; std::getline(names >> std::ws, name, ',');) {
    listed.push_back(FieldNamed(fields, name.substr(0, name.find_last_not_of(' ') + 1)));
  }
  return listed;
}

}  // namespace winnow::paimon
