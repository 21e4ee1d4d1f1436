#include "formats/iceberg/scan/stored_columns.hpp"

#include <algorithm>
#include <utility>

#include "formats/iceberg/metadata/table_metadata.hpp"
#include "formats/iceberg/metadata/values.hpp"
#include "parquet/reader/column_matcher.hpp"
#include "types/arithmetic.hpp"

namespace winnow::iceberg {
namespace {

using parquet::FieldMapping;

/// Returns what a field is in a data file that lacks it.
Cell ValueIfMissing(const Field& field, const ColumnType& wanted, const FileLayout& file) {
  if (file.spec == nullptr || !field.type.is_ordered()) {
    return std::nullopt;
  }
  const auto place = file.spec->FindIdentity(field);
  const Cell value = place ? file.partition->values[*place] : ParseDefault(field.type, field.initial_default);
  return value && field.type.id == TypeId::kUuid && wanted.id == TypeId::kBinary ? UuidBytes(std::get<Int128>(*value))
                                                                                 : value;
}

/// A mapping's name is its id as text, which `FindByName` turns into the names of the table's name mapping.
FieldMapping MapId(const Field& field) {
  return {.name = std::to_string(field.id),
          .field_id = field.id,
          .is_stored = field.type.id != TypeId::kNull,
          .defaults_to_struct = field.type.id == TypeId::kStruct && !field.initial_default.is_null()};
}

FieldMapping MapField(const Field& field, const ColumnType& wanted, const FileLayout& file) {
  FieldMapping mapping = MapId(field);
  mapping.default_value = ValueIfMissing(field, wanted, file);
  const ColumnType& parent = wanted.id == TypeId::kMap ? wanted.children[0] : wanted;
  for (size_t i = 0; i < field.children.size(); ++i) {
    mapping.children.push_back(MapField(field.children[i], parent.children[i], file));
  }
  if (wanted.id == TypeId::kMap) {  // The core's maps hold a struct of key and value.
    mapping.children = {{.name = {}, .children = std::move(mapping.children)}};
  }
  return mapping;
}

const parquet::Field* FindByName(const std::vector<parquet::Field>& siblings, const std::string& id,
                                 const NameMapping* mapping) {
  if (mapping == nullptr) {
    Refuse("a file that has no field ids, and no property schema.name-mapping.default");
  }
  const auto names = mapping->find(std::stoll(id));
  const auto found = std::ranges::find_if(siblings, [&](const parquet::Field& field) {
    return names != mapping->end() && std::ranges::count(names->second, field.name) > 0;
  });
  return found == siblings.end() ? nullptr : &*found;
}

std::optional<parquet::ColumnPlan> Match(const FieldPath& field, const ColumnType& wanted, const FileLayout& file) {
  using Missing = parquet::MatchRules::Missing;
  std::vector<FieldMapping> path;
  for (const Field* step : field) {
    path.push_back(step == field.back() ? MapField(*step, wanted, file) : MapId(*step));
  }
  return parquet::MatchColumn(
      file.schema, path, wanted,
      {.find = [&](const auto& siblings, const std::string& id) { return FindByName(siblings, id, file.names); },
       .convert = parquet::Conversion::AsDeclared,
       .missing = file.spec == nullptr ? Missing::kIsMismatch : Missing::kHasDefault,
       .takes_struct_of_new_fields = true});
}

/// Reads a timestamp that the file has as a date, from before a promotion, or in another unit, as an imported one may.
std::optional<StoredColumn> MatchOtherUnit(const FieldPath& field, const ColumnType& wanted, const FileLayout& file) {
  static const std::vector<ColumnType> units{
      {.id = TypeId::kDate}, {.id = TypeId::kTimestamp}, {.id = TypeId::kTimestampNanos}};
  for (const ColumnType& stored : units) {
    if (auto plan = Match(field, stored, file)) {
      const auto cast = [from = TicksPerDay(stored), to = TicksPerDay(wanted)](const Cell& cell) -> Cell {
        const Int128 ticks = FloorDivide(std::get<Int128>(cell.value_or(Int128{0})) * to, from);
        Require(ticks == static_cast<int64_t>(ticks), "a value is out of range for its column's type of timestamp");
        return cell ? Cell(ticks) : cell;
      };
      return StoredColumn{.plan = std::move(*plan), .cast = cast};
    }
  }
  return std::nullopt;
}

/// pyiceberg calls an unsigned column signed, and leaves it unsigned in its files.
std::optional<StoredColumn> MatchUnsigned(const FieldPath& field, const ColumnType& wanted, const FileLayout& file) {
  static const std::vector<ColumnType> widths{{.id = TypeId::kUInt32}, {.id = TypeId::kUInt64}};
  const Int128 end = Int128{1} << (wanted.id == TypeId::kInt32 ? 31 : 63);
  for (const ColumnType& stored : widths) {
    if (auto plan = Match(field, stored, file)) {
      const auto cast = [end](const Cell& cell) {
        Require(cell < Cell(end), "an unsigned value is too large for its column's type");
        return cell;
      };
      return StoredColumn{.plan = std::move(*plan), .cast = cast};
    }
  }
  return std::nullopt;
}

}  // namespace

StoredColumn LocateField(const FieldPath& field, const ColumnType& wanted, const FileLayout& file) {
  const ColumnType& own = field.back()->type;
  const bool is_uuid_as_text = own.id == TypeId::kUuid && wanted.id == TypeId::kText;
  if (auto plan = Match(field, is_uuid_as_text ? own : wanted, file)) {
    StoredColumn column{.plan = std::move(*plan)};
    if (is_uuid_as_text) {
      column.cast = [&own](const Cell& cell) { return cell ? Cell(ToText(own, *cell)) : cell; };
    }
    return column;
  }
  if (auto column = IsTimestamp(wanted) ? MatchOtherUnit(field, wanted, file) : std::nullopt) {
    return std::move(*column);
  }
  if (auto column = wanted.is_signed_integer() ? MatchUnsigned(field, wanted, file) : std::nullopt) {
    return std::move(*column);
  }
  throw FormatError("its column \"" + field.back()->name + "\" is missing, or doesn't fit the type " +
                    field.back()->declared_type + " as the table has it");
}

}  // namespace winnow::iceberg
