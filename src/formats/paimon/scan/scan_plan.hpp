#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "formats/paimon/scan/data_files.hpp"

namespace winnow::paimon {

/// The data files that one run of a scan has to consider. It starts with none, and lists them manifest by manifest.
class ScanPlan final : public DataFiles {
 public:
  /// Drops manifests, partitions and buckets by `predicate`, which is the request's filters and any hints.
  ScanPlan(const TableScan& scan, const ScanRequest& request, const Predicate& predicate);

  uint64_t total_file_count() const override { return listing_.total_files(); }
  std::vector<UnlistedManifest> UnlistedManifests() const override;
  ColumnBounds ManifestBounds(size_t manifest, size_t column) const override;
  FileRange ListFiles(std::span<const size_t> manifests, IoPool* pool) override;

 private:
  EntryFilter MakeEntryFilter(const Predicate& predicate) const;
  bool IsInOtherBucket(const FileEntry& entry, const Schema& own) const;
  DataFile Describe(const LiveFile& live, const Schema& own);

  /// Each column's place among the partition keys, if it is one.
  std::vector<std::optional<size_t>> partition_key_of_;
  Listing listing_;
  std::shared_ptr<const IndexManifest> index_;
  std::optional<std::vector<int32_t>> bucket_hashes_;
  std::vector<ColumnTest> key_tests_;

  /// Guards `listing_` and the members below. The manifests' bounds never change, and are read without it.
  mutable std::mutex mutex_;
  std::vector<bool> is_listed_;
  FileSchemas schemas_;
  const Partition* last_partition_ = nullptr;
  std::string last_folder_;
};

}  // namespace winnow::paimon
