#pragma once

// Finds a query's column in a file's schema. DuckDB, Spark and each table format have their own rules for that, which
// they give as a `MatchRules`, and a table whose schema has evolved says where its fields were with a `FieldMapping`.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "parquet/reader/column_plan.hpp"

namespace winnow::parquet {

/// Says which field of a file holds a column, or a field of a struct.
struct FieldMapping {
  std::string name;
  /// If it is set and the file has field ids, it decides, and `name` is ignored.
  std::optional<int64_t> field_id = {};
  /// False if the field was added after the file was written. A field of the same name there is then another one.
  bool is_stored = true;
  /// The value in every row of a file that lacks the field. Only a field of an ordered type may have one.
  Cell default_value = {};
  /// Whether a struct that the file lacks is not NULL, but made of its fields' defaults.
  bool defaults_to_struct = false;
  /// Has one mapping for each child of the wanted type. If it is empty, a struct's fields go by the type's names.
  std::vector<FieldMapping> children = {};
};

struct MatchRules {
  /// What it means that a file lacks a field which `is_stored`.
  enum class Missing : uint8_t {
    kHasDefault,
    kIsMismatch,
    kIsMismatchInStruct,  ///< A struct must have just the wanted fields, in their order. A whole column may be missing.
  };

  /// Returns the field among `siblings` that has this name, or null.
  std::function<const Field*(const std::vector<Field>& siblings, const std::string& name)> find;
  /// Returns how to decode a leaf as the wanted type, or nothing if that would take a cast.
  std::function<std::optional<Conversion>(const Leaf& leaf, const ColumnType& wanted)> convert;
  Missing missing = Missing::kHasDefault;
  bool takes_struct_of_new_fields = false;  ///< Whether a struct fits even if the file has none of its wanted fields.
};

/// Plans how to read `wanted`. `path` leads to it: a top-level column, and then perhaps fields of structs. Returns
/// nothing if the file holds it in a way that doesn't fit. The plan points into `schema` and `wanted`.
std::optional<ColumnPlan> MatchColumn(const Schema& schema, std::span<const FieldMapping> path,
                                      const ColumnType& wanted, const MatchRules& rules);

/// Returns the path to a column, or to a field within it, that goes by names alone.
std::vector<FieldMapping> MakePathOfNames(const std::string& column, const std::vector<std::string>& fields);

/// Calls `MatchColumn` with DuckDB's rules: names match in either case, and a column of the NULL type fits any.
std::optional<ColumnPlan> MatchByName(const Schema& schema, const std::string& column,
                                      const std::vector<std::string>& fields, const ColumnType& wanted,
                                      bool binary_as_text);

}  // namespace winnow::parquet
