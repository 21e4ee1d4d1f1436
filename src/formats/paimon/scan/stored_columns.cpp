#include "formats/paimon/scan/stored_columns.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "formats/paimon/values/cast.hpp"
#include "parquet/reader/column_matcher.hpp"

namespace winnow::paimon {
namespace {

using parquet::FieldMapping;

/// Maps a field of the current schema to a file whose schema had it as `then`, which is null if it had no such field.
/// Paimon keeps field ids in its schemas, so the file is searched for the name that the field had at the time.
FieldMapping MapField(const DataField& now, const DataField* then, const ColumnType& wanted) {
  if (then == nullptr) {
    return {.name = now.name, .is_stored = false};
  }
  FieldMapping mapping{.name = then->name};
  if (now.type.is_nested() ? then->type.id != now.type.id : !KeepsValues(then->type, now.type)) {
    if (wanted.is_used) {
      throw FormatError("Winnow doesn't read a nested field whose type changed from " + then->type.text + " to " +
                        now.type.text);
    }
    return mapping;
  }
  const ColumnType& parent = now.type.id == TypeId::kMap ? wanted.children[0] : wanted;
  for (size_t i = 0; i < now.type.children.size(); ++i) {
    const DataField& child = now.type.children[i];
    const DataField* earlier =
        now.type.id == TypeId::kStruct ? FindById(then->type.children, child.id) : &then->type.children[i];
    ColumnType part = parent.children[i];
    part.is_used &= wanted.is_used;
    mapping.children.push_back(MapField(child, earlier, part));
  }
  Require(
      !wanted.is_used || mapping.children.empty() || std::ranges::any_of(mapping.children, &FieldMapping::is_stored),
      "Winnow doesn't read a ROW of which every field has been replaced");
  if (now.type.id == TypeId::kMap) {  // The core's maps hold a struct of key and value.
    mapping.children = {{.name = {}, .children = std::move(mapping.children)}};
  }
  return mapping;
}

parquet::ColumnPlan MatchOrFail(const parquet::Schema& file, std::span<const FieldMapping> path,
                                const ColumnType& wanted, const DataField& then) {
  const auto find = [](const std::vector<parquet::Field>& siblings, const std::string& name) {
    const auto found = std::ranges::find(siblings, name, &parquet::Field::name);
    return found == siblings.end() ? nullptr : &*found;
  };
  auto plan = parquet::MatchColumn(
      file, path, wanted,
      {.find = find, .convert = parquet::Conversion::AsDeclared, .missing = parquet::MatchRules::Missing::kIsMismatch});
  if (!plan) {
    throw FormatError("its column \"" + then.name + "\" is missing, or is not of type " + then.type.text);
  }
  return std::move(*plan);
}

/// A cast takes and gives a float as its bits.
Datum FromBits(const DataType& type, const Cell& cell) {
  if (!cell || !type.is_float()) {
    return ToDatum(type, cell);
  }
  const Int128 bits = std::get<Int128>(*cell);
  return type.id == TypeId::kFloat ? double{std::bit_cast<float>(static_cast<int32_t>(bits))}
                                   : std::bit_cast<double>(static_cast<int64_t>(bits));
}

Cell ToBits(const DataType& type, Datum value) {
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr) {
    return ToCell(std::move(value));
  }
  return Int128{type.id == TypeId::kFloat ? std::bit_cast<int32_t>(static_cast<float>(*real))
                                          : std::bit_cast<int64_t>(*real)};
}

/// Throws unless a file has a copy of each of its keys, or of none, as in Paimon's thin mode.
void RequireKeyCopies(const Schema& own, const parquet::Schema& file) {
  const auto is_copy = [&](const parquet::Field& field) {
    return field.name.starts_with(kKeyPrefix) && FindByName(own.fields, field.name) == nullptr;
  };
  const auto has_copy = [&](const DataField& key) { return file.Find(std::string(kKeyPrefix) + key.name) != nullptr; };
  Require(std::ranges::all_of(own.keys, has_copy) || std::ranges::none_of(file.fields(), is_copy),
          "it has another primary key than its schema");
}

void RequirePlainLayout(const DataField& column, const Schema& own) {
  const std::string option = "fields." + column.name + ".map.storage-layout";
  if (column.type.id == TypeId::kMap && FoldName(own.Option(option, "default")) != "default") {
    throw FormatError("Winnow doesn't read a map with the option " + option + " = '" + own.Option(option) + "'");
  }
}

/// A top-level column as the table has it now, as the file's schema had it, and by its name in the file.
struct ColumnVersions {
  const DataField* now = nullptr;
  const DataField* then = nullptr;
  std::string stored_name;
};

ColumnVersions FindColumn(const std::string& name, const Schema& current, const Schema& own,
                          const parquet::Schema& file) {
  for (const DataField* special : {&SequenceNumberField(), &ValueKindField()}) {
    if (name == special->name) {
      return {.now = special, .then = special, .stored_name = name};
    }
  }
  const DataField* plain = FindByName(current.fields, name);
  const DataField* now = plain != nullptr ? plain : FindByName(current.fields, name.substr(kKeyPrefix.size()));
  const DataField* then = FindById(own.fields, now->id);
  if (then == nullptr) {
    return {.now = now, .stored_name = {}};
  }
  const std::string copy = std::string(kKeyPrefix) + then->name;
  const bool reads_copy =
      plain == nullptr && file.Find(copy) != nullptr;  // In thin mode a file has no copy of its keys.
  return {.now = now, .then = then, .stored_name = reads_copy ? copy : then->name};
}

}  // namespace

const DataField& SequenceNumberField() {
  static const DataField field{.name = "_SEQUENCE_NUMBER", .type = {.id = TypeId::kInt64}};
  return field;
}

const DataField& ValueKindField() {
  static const DataField field{.name = "_VALUE_KIND", .type = {.id = TypeId::kInt32}};  // Most writers store a byte.
  return field;
}

StoredColumn LocateColumn(const ScanColumn& column, const Schema& current, const Schema& own,
                          const parquet::Schema& file, TimeZone& zone) {
  RequireKeyCopies(own, file);
  auto [now, then, stored_name] = FindColumn(column.name, current, own, file);
  if (then != nullptr) {
    RequirePlainLayout(*then, own);
  }
  std::vector<FieldMapping> path;
  for (size_t i = 0; i < column.fields.size() && then != nullptr; ++i) {
    path.push_back({.name = stored_name});
    now = FindByName(now->type.children, column.fields[i]);
    then = FindById(then->type.children, now->id);
    stored_name = then == nullptr ? "" : then->name;
  }
  if (then == nullptr) {
    return {.plan = {.type = &column.type}};
  }
  if (now->type.is_nested() || then->type.is_nested() || KeepsValues(then->type, now->type)) {
    path.emplace_back(MapField(*now, then, column.type)).name = stored_name;
    return {.plan = MatchOrFail(file, path, column.type, *then)};
  }
  path.push_back({.name = stored_name});
  auto stored_type = std::make_shared<const ColumnType>(then->type.ToColumnType());
  return {.plan = MatchOrFail(file, path, *stored_type, *then),
          .cast = [stored_type, from = then->type, to = now->type, &zone](const Cell& cell) {
            return ToBits(to, Cast(FromBits(from, cell), from, to, zone));
          }};
}

}  // namespace winnow::paimon
