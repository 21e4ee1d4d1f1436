#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "parquet/metadata/schema_element.hpp"
#include "types/column_type.hpp"

namespace winnow::parquet {

/// A column that has a chunk in each row group.
struct Leaf {
  SchemaElement element;
  PhysicalType physical = PhysicalType::kBoolean;
  ColumnType type;
  uint8_t max_definition = 0;
  uint8_t max_repetition = 0;

  /// Returns the bytes of one decoded value, or 0 if that varies.
  size_t width() const;
};

/// A node of the schema as SQL sees it, with Parquet's wrapper groups gone.
struct Field {
  std::string name;
  TypeId id = TypeId::kOther;
  size_t leaf = 0;  ///< The index in `Schema::leaves`, if the field has no children.
  std::vector<Field> children = {};
  /// The definition level from which it isn't NULL. A list has an element from the next level on.
  uint8_t definition = 0;
  /// The repetition level at which a list starts its next element.
  uint8_t repetition = 0;
  bool was_renamed = false;              ///< Set if its name differed at most in case from an earlier field's.
  std::optional<int64_t> field_id = {};  ///< The number that a table format knows it by, whatever it is called.
};

/// A file's schema, both as a tree of fields and as the list of leaves that have column chunks. Immutable.
class Schema {
 public:
  /// Throws `Unsupported` for a tree that makes no sense.
  explicit Schema(const std::vector<SchemaElement>& elements);

  const std::vector<Field>& fields() const { return fields_; }
  const std::vector<Leaf>& leaves() const { return leaves_; }
  /// Returns the top-level field of this name, ignoring case, or null.
  const Field* Find(const std::string& name) const;

 private:
  std::vector<Leaf> leaves_;
  std::vector<Field> fields_;
  std::unordered_map<std::string, size_t> by_folded_name_;
};

/// Gives files with the same schema one object, so that a scan matches its columns against it once. Thread-safe.
class SchemaPool {
 public:
  /// Consumes the list of schema elements that `in` stands before.
  std::shared_ptr<const Schema> Read(ThriftReader& in);

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::weak_ptr<const Schema>> by_bytes_;
  size_t sweep_at_ = 0;
};

}  // namespace winnow::parquet
