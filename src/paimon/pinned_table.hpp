#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paimon/manifest.hpp"
#include "paimon/table_folder.hpp"

namespace winnow::paimon {

class RestCatalog;

/// A table as one query sees it: one snapshot, under one schema.
struct PinnedTable {
  /// Where a catalog lists the table's partitions, which it does only as they are now.
  struct Listed {
    std::shared_ptr<RestCatalog> catalog;
    std::string route;
  };

  TableFolder folder;
  std::optional<Snapshot> snapshot;
  Schema schema;
  std::optional<Listed> listed = {};

  static PinnedTable Open(Store& store, TableFolder folder, const Travel& travel);

  /// Throws if its rows can't be told from its data files in any way that Winnow knows.
  void RequireReadable() const;

  std::shared_ptr<const ManifestList> LoadList(Store& store, const Snapshot::List& list) const;
  /// Null if it has none.
  std::shared_ptr<const IndexManifest> LoadIndex(Store& store) const;

  /// A partition value as folders and catalogs name it, but not escaped.
  std::string NameOf(const DataField& key, const Datum& value, TimeZone& zone) const;
  /// Ends in a slash.
  std::string PartitionFolder(std::span<const Datum> values, TimeZone& zone) const;
  /// As pypaimon named it before 2.1.
  std::string PythonPartitionFolder(std::span<const Datum> values) const;
  static std::string BucketFolder(const std::string& partition_folder, int64_t bucket);
};

}  // namespace winnow::paimon
