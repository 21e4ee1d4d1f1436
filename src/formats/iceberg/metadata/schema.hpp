#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "encoding/json.hpp"
#include "types/column_type.hpp"

namespace winnow::iceberg {

/// A column, a struct's field, a list's element, or a map's key or value.
struct Field {
  int64_t id = 0;
  std::string name;
  ColumnType type;                 ///< `kOther` if Winnow can't read it, or a part of it.
  std::string declared_type = {};  ///< For errors. If a part can't be read, this is the type of that part.
  Json initial_default = {};       ///< Its value in the files that were written before it was added.
  std::vector<Field> children = {};
};

/// Leads from a top-level column down through structs to one field. It is empty for a field that isn't there.
using FieldPath = std::vector<const Field*>;

struct Schema {
  int64_t id = 0;
  std::vector<Field> fields;

  static Schema Parse(const Json& json);

  FieldPath Find(int64_t field_id) const;
  /// Finds a column, or with `within` a field of it, by the exact names.
  FieldPath Find(const std::string& column, const std::vector<std::string>& within) const;
};

/// The names that each field id may have in a file that has no ids, as one that was taken over from Hive.
using NameMapping = std::map<int64_t, std::vector<std::string>>;

NameMapping ParseNameMapping(const Json& json);

}  // namespace winnow::iceberg
