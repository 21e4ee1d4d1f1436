#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "formats/paimon/metadata/pinned_table.hpp"
#include "prune/sort_order.hpp"
#include "scan/counters.hpp"

namespace winnow::paimon {

/// The entries that a query can use. Both entries of a file agree in all that it looks at.
struct EntryFilter {
  /// For a zone with these bounds on the partition keys.
  std::function<Verdict(KeyBounds)> judge;
  ValueSet buckets = ValueSet::Everything();
  ValueSet levels = ValueSet::Everything();

  bool Passes(const FileEntry& entry) const {
    return buckets.Contains(Int128{entry.bucket}) && levels.Contains(Int128{entry.level});
  }
};

inline ValueSet VisibleBuckets() { return ValueSet::Above(Int128{FileEntry::kPostponed}); }

struct LiveFile {
  const Partition* partition = nullptr;
  const FileEntry* entry = nullptr;
};

/// What the manifests of a snapshot say of the partitions that a filter leaves. It keeps them alive.
class Listing {
 public:
  /// Opens only the manifests that can match, and counts them and the table's files.
  Listing(ObjectStore& store, const PinnedTable& table, EntryFilter filter, const RuleSet& rules,
          ScanCounters& counters);

  /// In the order of the commits. A partition comes once for each manifest that has it, with all its entries there.
  const std::vector<const Partition*>& partitions() const { return partitions_; }
  /// Those that pass the filter, were added and have not been deleted, in the order of the commits.
  std::vector<LiveFile> LiveFiles() const;

 private:
  bool MayMatch(const ManifestInfo& info) const;
  void Add(const Manifest& manifest, bool prunes, ScanCounters& counters);

  const PinnedTable& table_;
  EntryFilter filter_;
  std::vector<std::shared_ptr<const Manifest>> manifests_;
  std::vector<const Partition*> partitions_;
};

}  // namespace winnow::paimon
