#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "formats/iceberg/scan/data_files.hpp"
#include "formats/iceberg/scan/delete_index.hpp"

namespace winnow::iceberg {

/// The data files that one run of a scan has to consider. It starts with none, and lists them manifest by manifest.
class ScanPlan final : public DataFiles {
 public:
  /// Reads the manifest list, and drops manifests, partitions and buckets by `predicate`.
  ScanPlan(const ScanServices& services, const PinnedTable& table, const ScanRequest& request, Predicate predicate);

  uint64_t total_file_count() const override { return total_files_; }
  std::vector<UnlistedManifest> UnlistedManifests() const override;
  ColumnBounds ManifestBounds(size_t manifest, size_t column) const override;
  FileRange ListFiles(std::span<const size_t> manifests, IoPool* pool) override;

 private:
  using ValueBounds = std::function<ColumnBounds(size_t place)>;

  void FindWantedBuckets(const PartitionSpec& spec);
  bool RulesOut(const std::function<ColumnBounds(size_t column)>& bounds) const;
  bool IsInOtherBucket(const PartitionSpec& spec, const ValueBounds& values) const;
  std::optional<Rule> RuleOutManifest(const ManifestInfo& info) const;
  std::optional<Rule> RuleOutPartition(const Partition& partition) const;
  ColumnBounds BoundsInManifest(const ManifestInfo& info, size_t column) const;
  std::vector<DataFile> ReadFiles(const ManifestInfo& info);

  Predicate predicate_;
  std::shared_ptr<const ManifestList> list_;
  std::vector<const ManifestInfo*> manifests_;  ///< The data manifests that the predicate leaves, oldest first.
  std::atomic<uint64_t> total_files_ = 0;
  /// For a spec's id and the place of a field in it, the buckets that can hold a wanted row.
  std::map<std::pair<int64_t, size_t>, ColumnTest> wanted_buckets_;

  mutable std::mutex mutex_;  ///< Guards the members below.
  std::vector<bool> is_listed_;
  DeleteIndex deletes_;
};

}  // namespace winnow::iceberg
