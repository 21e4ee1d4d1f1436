#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/iceberg/metadata/partition_spec.hpp"
#include "formats/table_format.hpp"

namespace winnow::iceberg {

/// Throws the error for a table or file that has a `feature` which Winnow doesn't read.
[[noreturn]] void Refuse(const std::string& feature);

struct Snapshot {
  int64_t id = 0;
  int64_t millis = 0;
  Json json;

  /// Returns a number from its summary, in which all are optional.
  std::optional<uint64_t> Total(std::string_view name) const;
};

/// A snapshot, and the schema under which it is read. A table that has had no commit has no snapshot.
struct TableVersion {
  const Snapshot* snapshot = nullptr;
  const Schema* schema = nullptr;
};

/// One metadata file, which is the whole state of a table. Its functions throw a `FormatError`.
class TableMetadata : public ParsedFile {
 public:
  explicit TableMetadata(Json json);
  static TableMetadata Parse(std::string_view text);

  const std::string& uuid() const { return uuid_; }
  /// Returns the table's folder as its writers knew it.
  const std::string& location() const { return location_; }
  const std::vector<PartitionSpec>& specs() const { return specs_; }
  const std::vector<Snapshot>& snapshots() const { return snapshots_; }
  /// Returns null if the table has none.
  const NameMapping* name_mapping() const { return name_mapping_ ? &*name_mapping_ : nullptr; }

  const Schema& SchemaOf(int64_t id) const;
  const PartitionSpec& SpecOf(int64_t id) const;
  /// Returns null if it has expired.
  const Snapshot* FindSnapshot(int64_t id) const;
  /// Finds a field in the newest schema that has it, and so with its widest type, even if it has been dropped.
  FieldPath FindField(int64_t id) const;

  /// Whether this is a tag, a branch or a snapshot's id.
  bool HasVersion(const std::string& name) const;
  /// `branch` is empty for the main one.
  TableVersion Choose(const TimeTravel& travel, const std::string& branch) const;

  /// Returns the JSON of a table that has only this version, for which the history would take too many bytes.
  std::string WithOnly(TableVersion chosen) const;

 private:
  void ParseSchemas();
  void ParseSpecs();
  const Snapshot& SnapshotOf(int64_t id) const;
  TableVersion AsItWas(int64_t snapshot_id) const;
  TableVersion ByName(const std::string& name) const;
  TableVersion ByTime(Moment moment) const;

  Json json_;
  std::string uuid_;
  std::string location_;
  std::map<int64_t, Schema> schemas_;
  int64_t current_schema_ = 0;
  std::vector<PartitionSpec> specs_;
  std::optional<NameMapping> name_mapping_;
  std::vector<Snapshot> snapshots_;
  std::unordered_map<int64_t, size_t> snapshot_places_;
};

}  // namespace winnow::iceberg
