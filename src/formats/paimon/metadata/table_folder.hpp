#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/paimon/metadata/schema.hpp"
#include "formats/table_format.hpp"

namespace winnow::paimon {

/// The contents of a snapshot's file, or of a tag's.
struct Snapshot {
  struct List {
    std::string name;
    std::optional<int64_t> size;
    bool changes_rows = false;  ///< If so, the list can't be empty.
  };

  int64_t id = 0;
  int64_t schema_id = 0;
  int64_t time_millis = 0;
  std::vector<List> lists;  ///< The base list, and then the delta list.
  std::optional<List> changelog_list;
  std::optional<std::string> index_manifest;
  std::optional<int64_t> rows;  ///< The rows in the data files, before merging and deletion vectors.
  std::string path;
  Json json;  ///< What it was parsed from.

  static Snapshot Parse(const Json& json, const std::string& path);
};

/// Reads the JSON files of one branch of a table.
class TableFolder {
 public:
  /// An empty `branch` is the main one.
  TableFolder(std::string path, std::string branch);

  const std::string& path() const { return path_; }
  const std::string& branch() const { return branch_; }
  std::string ManifestPath(const std::string& name) const { return path_ + "/manifest/" + name; }

  // A `kind` is "schema", "snapshot", "tag", "consumer" or "branch".
  std::string PathOf(const std::string& kind, const std::string& name) const;
  std::string PathOf(const std::string& kind, int64_t id) const { return PathOf(kind, std::to_string(id)); }
  /// Returns the sorted names of the files of this kind, without the prefix `kind-`.
  std::vector<std::string> Names(ObjectStore& store, const std::string& kind) const;
  std::vector<int64_t> Ids(ObjectStore& store, const std::string& kind) const;

  Schema ReadSchema(ObjectStore& store, int64_t id) const;
  /// Throws if there is no table here.
  int64_t LatestSchemaId(ObjectStore& store) const;
  /// Returns the snapshot that `travel` picks, or throws. Returns nothing only if the latest is wanted, and the table
  /// has none yet.
  std::optional<Snapshot> Find(ObjectStore& store, const TimeTravel& travel) const;

 private:
  std::string FolderOf(const std::string& kind) const;
  Snapshot ReadSnapshot(ObjectStore& store, const std::string& kind, const std::string& name) const;
  std::optional<int64_t> LatestId(ObjectStore& store) const;
  Snapshot FindLastSnapshotAt(ObjectStore& store, Moment moment) const;
  std::string DescribeVersions(ObjectStore& store) const;
  [[noreturn]] void Fail(const std::string& cause) const;

  std::string path_;
  std::string branch_;
};

/// Whether a user's text, as part of a file's name, stays in its folder.
bool IsPlainName(const std::string& name);

/// Reads and parses a JSON file. Throws a `FileError` that names the file.
Json ReadJson(ObjectStore& store, const std::string& path);

}  // namespace winnow::paimon
