#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/paimon/metadata/manifest.hpp"
#include "formats/paimon/metadata/options.hpp"
#include "formats/paimon/metadata/table_folder.hpp"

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

  /// Opens the table at the snapshot that `travel` picks. The schema is never older than the snapshot. Time travel
  /// gives the columns of the snapshot's time, with today's options.
  static PinnedTable Open(ObjectStore& store, TableFolder folder, const TimeTravel& travel);

  /// Throws if Winnow can't read this much of it as Java does.
  void RequireReadable(Depth depth) const;

  std::shared_ptr<const ManifestList> LoadList(ObjectStore& store, const Snapshot::List& list) const;
  /// Adds the bytes that it reads, if any, to `bytes_read`.
  std::shared_ptr<const Manifest> LoadManifest(ObjectStore& store, const ManifestList& list, const ManifestInfo& info,
                                               Counter& bytes_read) const;
  /// Returns null if the snapshot has no index manifest.
  std::shared_ptr<const IndexManifest> LoadIndex(ObjectStore& store) const;

  /// Returns a partition value's name in folders and catalogs, before escaping.
  std::string NameOf(const DataField& key, const Datum& value, TimeZone& zone) const;
  /// Returns the path of a partition's folder, which ends in a slash.
  std::string PartitionFolder(std::span<const Datum> values, TimeZone& zone) const;
  /// Returns that path as pypaimon spelled it before 2.1.
  std::string PythonPartitionFolder(std::span<const Datum> values) const;
  static std::string BucketFolder(const std::string& partition_folder, int64_t bucket);
};

}  // namespace winnow::paimon
