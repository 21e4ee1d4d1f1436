#pragma once

#include <functional>
#include <memory>
#include <string>

#include "formats/iceberg/metadata/manifest.hpp"
#include "formats/iceberg/metadata/table_metadata.hpp"

namespace winnow::iceberg {

/// A table at one version, as a query has found it. Its functions throw a `FileError`.
struct PinnedTable {
  /// Returns a store that reads the table with keys from its catalog, and all else as the host's does.
  using WithKeys = std::function<std::unique_ptr<ObjectStore>(ObjectStore& host)>;

  std::shared_ptr<const TableMetadata> metadata;
  TableVersion version = {};
  std::string source;  ///< The path of the metadata file, or the URL of the table in its catalog.
  /// Two tables with the same origin were asked for in the same way, and differ at most by a commit in between.
  std::string origin;
  std::string folder;  ///< Where the table is now, which for a copy is not the location in its metadata.
  std::string branch = {};
  bool has_history = true;  ///< False once it has been saved and restored.
  WithKeys with_keys = {};

  /// Opens the table at a folder or a metadata file.
  static PinnedTable Open(ObjectStore& store, const TableName& name, TimeTravel travel);
  std::string Save() const;
  static PinnedTable Restore(std::string_view saved);

  /// Returns where a file is that the metadata names.
  std::string Resolve(const std::string& recorded) const;
  /// Whether every partition has the column's value, so that no file need be read for it.
  bool IsFileConstant(const Field& column) const;

  std::shared_ptr<const ManifestList> LoadList(ObjectStore& store) const;
  std::shared_ptr<const Manifest> LoadManifest(ObjectStore& store, const ManifestInfo& info,
                                               ScanCounters& counters) const;
  const PartitionSpec& SpecOf(const ManifestInfo& info) const;
  /// Returns the version of a data file or a delete file that is at `path`.
  FileVersion VersionOf(ObjectStore& store, const std::string& path, const ContentFile& file) const {
    return store.AssumeVersion(path, file.size, metadata->uuid());
  }
};

/// The store through which one scan reads a table.
class TableStore {
 public:
  TableStore(const PinnedTable& table, ObjectStore& host)
      : host_(host), own_(table.with_keys ? table.with_keys(host) : nullptr) {}

  ObjectStore& get() const { return own_ ? *own_ : host_; }

 private:
  ObjectStore& host_;
  std::unique_ptr<ObjectStore> own_;
};

/// Returns one spelling of a path that Java's and Python's writers spell in several.
std::string NormalizePath(const std::string& path);

}  // namespace winnow::iceberg
