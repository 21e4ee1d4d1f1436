#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "encoding/json.hpp"
#include "types/column_type.hpp"
#include "types/error.hpp"

namespace winnow::paimon {

/// A named field. It is a template only so that a type can hold fields, which hold types.
template <class Type>
struct FieldOf {
  int64_t id = 0;
  std::string name;
  Type type;
};

struct DataType;
using DataField = FieldOf<DataType>;

/// The type of a column, as a Paimon schema declares it.
struct DataType {
  /// A timestamp with over six digits is in nanoseconds. `kOther` is a type that Winnow doesn't read.
  TypeId id = TypeId::kOther;
  int precision = 0;  ///< For a string, this is the maximum number of characters or bytes.
  int scale = 0;
  bool is_padded = false;  ///< True for CHAR and BINARY.
  bool is_required = false;
  std::string text = {};
  /// A row's fields, an array's element, or a map's key and value.
  std::vector<DataField> children = {};

  bool is_integer() const { return id >= TypeId::kInt8 && id <= TypeId::kInt64; }
  bool is_float() const { return id == TypeId::kFloat || id == TypeId::kDouble; }
  bool is_string() const { return id == TypeId::kText || id == TypeId::kBinary; }
  bool is_nested() const { return !children.empty(); }
  bool is_timestamp() const { return id >= TypeId::kTimestamp && id <= TypeId::kTimestampTzNanos; }
  bool has_zone() const { return id == TypeId::kTimestampTz || id == TypeId::kTimestampTzNanos; }
  /// Returns the unit in which a timestamp or a time is held.
  int64_t nanos_per_tick() const { return is_timestamp() && precision > 6 ? 1 : 1000; }

  /// Returns the core's type, which is `kOther` if any part of this one is.
  ColumnType ToColumnType() const;
};

/// Returns the field with this id, or null.
const DataField* FindById(const std::vector<DataField>& fields, int64_t id);
const DataField* FindByName(const std::vector<DataField>& fields, const std::string& name);

/// One version of a table's columns, keys and options.
struct Schema {
  std::vector<DataField> fields;
  std::vector<DataField> partition_keys;
  std::vector<DataField> keys;  ///< The primary key without the partition keys, as data files are sorted.
  bool has_primary_key = false;
  std::map<std::string, std::string> options;
  Json json;  ///< What it was parsed from. A catalog or a later schema may have replaced its options since.

  static Schema Parse(const Json& json);

  std::string Option(const std::string& name, const std::string& otherwise = "") const;
  bool Flag(const std::string& name, bool otherwise = false) const;
  /// Returns the fields that an option names in a comma-separated list.
  std::vector<DataField> FieldsOf(const std::string& option) const;

  /// Whether a scan takes a column from its files' partition. A float is read from the files, since `ToCell` drops the
  /// sign of a zero.
  bool IsFileConstant(const DataField& field) const;
  /// Whether the same columns are partition keys and primary keys, as they are in all schemas of a table's files.
  bool HasKeysOf(const Schema& other) const;

  /// Whether a row shows only once it has been compacted.
  bool hides_level_zero() const;
  bool ignores_retractions() const;
  bool keeps_first_row() const { return FoldName(Option("merge-engine")) == "first-row"; }
  /// Whether lookups keep the levels above 0 free of old versions of a row.
  bool keeps_one_version() const { return has_primary_key && (Flag("deletion-vectors.enabled") || keeps_first_row()); }
  /// Whether a row's bucket follows from its key alone. A negative `bucket` option stands for one of the other modes.
  bool has_fixed_buckets() const { return !Option("bucket", "-1").starts_with('-'); }
  /// Whether partitions are named by `JavaText`, and not by `CastText`.
  bool has_legacy_partition_names() const { return Flag("partition.legacy-name", true); }
  std::string default_partition_name() const { return Option("partition.default-name", "__DEFAULT_PARTITION__"); }
};

/// Throws the error for a table that uses something which Winnow doesn't read.
[[noreturn]] inline void Refuse(const std::string& table, const std::string& feature) {
  throw FileError(FileError::Kind::kMalformed, table, "Winnow doesn't read Paimon tables with " + feature);
}

}  // namespace winnow::paimon
