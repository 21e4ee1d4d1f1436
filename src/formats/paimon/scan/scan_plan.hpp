#pragma once

#include <memory>
#include <string>

#include "formats/paimon/scan/data_files.hpp"

namespace winnow::paimon {

/// The data files that one run of a scan has to consider, and all that they point into.
class ScanPlan {
 public:
  /// Drops manifests, partitions and buckets by `predicate`, which is the request's filters and any hints.
  /// A column of the request that is constant and has a name is a partition key.
  ScanPlan(TableScan scan, const ScanRequest& request, const Predicate& predicate);

  DataFiles& files() { return *files_; }

 private:
  DataFile Describe(const LiveFile& live);

  TableScan scan_;
  std::unique_ptr<Listing> listing_;
  std::shared_ptr<const IndexManifest> index_;
  std::unique_ptr<DataFiles> files_;

  const Partition* last_partition_ = nullptr;
  std::string last_folder_;
};

}  // namespace winnow::paimon
