#include "duckdb/type_map.hpp"

#include <algorithm>

namespace winnow::host {
namespace {

TypeId ToTypeId(const db::LogicalType& type) {
  using Id = db::LogicalTypeId;
  if (type.IsJSONType()) {
    return TypeId::kJson;
  }
  if (type.HasAlias() || (type.id() == Id::VARCHAR && !db::StringType::GetCollation(type).empty())) {
    return TypeId::kOther;
  }
  // clang-format off
  switch (type.id()) {
    case Id::SQLNULL:         return TypeId::kNull;
    case Id::BOOLEAN:         return TypeId::kBoolean;
    case Id::TINYINT:         return TypeId::kInt8;
    case Id::SMALLINT:        return TypeId::kInt16;
    case Id::INTEGER:         return TypeId::kInt32;
    case Id::BIGINT:          return TypeId::kInt64;
    case Id::UTINYINT:        return TypeId::kUInt8;
    case Id::USMALLINT:       return TypeId::kUInt16;
    case Id::UINTEGER:        return TypeId::kUInt32;
    case Id::UBIGINT:         return TypeId::kUInt64;
    case Id::FLOAT:           return TypeId::kFloat;
    case Id::DOUBLE:          return TypeId::kDouble;
    case Id::DECIMAL:         return TypeId::kDecimal;
    case Id::DATE:            return TypeId::kDate;
    case Id::TIME:            return TypeId::kTime;
    case Id::TIME_NS:         return TypeId::kTimeNanos;
    case Id::TIME_TZ:         return TypeId::kTimeTz;
    case Id::TIMESTAMP:       return TypeId::kTimestamp;
    case Id::TIMESTAMP_NS:    return TypeId::kTimestampNanos;
    case Id::TIMESTAMP_TZ:    return TypeId::kTimestampTz;
    case Id::TIMESTAMP_TZ_NS: return TypeId::kTimestampTzNanos;
    case Id::INTERVAL:        return TypeId::kInterval;
    case Id::UUID:            return TypeId::kUuid;
    case Id::VARCHAR:         return TypeId::kText;
    case Id::BLOB:            return TypeId::kBinary;
    case Id::STRUCT:          return TypeId::kStruct;
    case Id::LIST:            return TypeId::kList;
    case Id::MAP:             return TypeId::kMap;
    default:                  return TypeId::kOther;
  }
  // clang-format on
}

}  // namespace

ColumnType ToColumnType(const db::LogicalType& type) {
  ColumnType column{.id = ToTypeId(type)};
  if (column.id == TypeId::kDecimal) {
    column.precision = db::DecimalType::GetWidth(type);
    column.scale = db::DecimalType::GetScale(type);
  } else if (column.id == TypeId::kStruct) {
    for (const auto& [name, child] : db::StructType::GetChildTypes(type)) {
      column.child_names.push_back(name.GetIdentifierName());
      column.children.push_back(ToColumnType(child));
    }
  } else if (column.is_nested()) {
    column.children.push_back(ToColumnType(db::ListType::GetChildType(type)));
  }
  const bool has_other = std::ranges::count(column.children, TypeId::kOther, &ColumnType::id) > 0;
  return has_other ? ColumnType{} : column;
}

ColumnType ToResultType(const db::LogicalType& type) {
  switch (type.id()) {
    case db::LogicalTypeId::HUGEINT:
      return {.id = TypeId::kDecimal, .precision = 38};
    case db::LogicalTypeId::TIMESTAMP_SEC:
    case db::LogicalTypeId::TIMESTAMP_MS:
      return {.id = TypeId::kInt64};
    default:
      return ToColumnType(type);
  }
}

std::optional<SortKey> ToSortKey(const db::BoundOrderByNode& key) {
  const ColumnType type = ToResultType(key.expression->GetReturnType());
  if (!type.is_ordered()) {
    return std::nullopt;
  }
  return SortKey{.storage = StorageOf(type),
                 .descending = key.type == db::OrderType::DESCENDING,
                 .nulls_first = key.null_order == db::OrderByNullType::NULLS_FIRST};
}

std::optional<Scalar> ToScalar(const db::Value& value) {
  if (value.IsNull()) {
    return std::nullopt;
  }
  const db::Vector vector(value, db::count_t(1));
  return LoadScalar(StorageOf(ToResultType(value.type())), db::FlatVector::GetData(vector));
}

}  // namespace winnow::host
