#pragma once

#include <functional>
#include <memory>
#include <span>
#include <unordered_set>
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

  bool MayMatch(const ManifestInfo& manifest, KeyBounds partitions) const {
    return buckets.Covers(manifest.buckets.lower, manifest.buckets.upper) != Verdict::kNone &&
           levels.Covers(manifest.levels.lower, manifest.levels.upper) != Verdict::kNone &&
           judge(partitions) != Verdict::kNone;
  }
  bool Passes(const FileEntry& entry) const {
    return buckets.Contains(Int128{entry.bucket}) && levels.Contains(Int128{entry.level});
  }
};

inline ValueSet VisibleBuckets() { return ValueSet::Above(Int128{FileEntry::kPostponed}); }

struct LiveFile {
  const Partition* partition = nullptr;
  const FileEntry* entry = nullptr;
};

/// What the manifests of a snapshot say of the partitions that a filter leaves. It keeps them alive. For one thread.
class Listing {
 public:
  /// A manifest that the filter leaves.
  struct Candidate {
    std::shared_ptr<const ManifestList> list;
    const ManifestInfo* info = nullptr;
    std::vector<ColumnBounds> bounds;  ///< On the partition keys.
    // Once it has been read.
    std::shared_ptr<const Manifest> manifest = {};
    std::vector<const Partition*> partitions = {};
  };

  /// Reads the snapshot's manifest lists, and no manifest.
  Listing(ObjectStore& store, const PinnedTable& table, EntryFilter filter, const RuleSet& rules,
          ScanCounters& counters);

  /// In the order of the commits. A manifest's number is its place here.
  const std::vector<Candidate>& manifests() const { return manifests_; }
  /// How many files the snapshot has, whatever the filter.
  uint64_t total_files() const { return total_files_; }

  void ReadAll(IoPool* pool = nullptr);
  /// Of the manifests that have been read, in order. A partition comes once for each, with all its entries there.
  std::vector<const Partition*> Partitions() const;
  /// Of those partitions: the files that pass the filter, were added and have not been deleted.
  std::vector<LiveFile> LiveFiles() const { return FindLiveFiles(Partitions()); }

  /// Returns the live files of the `chosen` manifests, but for those that an earlier call has returned.
  ///
  /// A later manifest may delete a file, and under a primary key, any file of a partition may replace rows of another.
  /// So for such a partition it reads all the manifests that can hold it, and returns all of its files at once.
  std::vector<LiveFile> TakeLiveFiles(std::span<const size_t> chosen, IoPool* pool);

 private:
  void Read(std::vector<size_t> numbers, IoPool* pool);
  void KeepMatchingPartitions(Candidate& candidate) const;
  /// Returns the manifests whose bounds leave room for any of these partitions.
  std::vector<size_t> FindHolders(const std::vector<const Partition*>& partitions) const;
  /// Keeps those of some partitions from which any manifest deletes a file.
  void KeepThoseWithDeletions(std::vector<const Partition*>& partitions, IoPool* pool);
  std::vector<LiveFile> FindLiveFiles(const std::vector<const Partition*>& partitions) const;

  ObjectStore& store_;
  const PinnedTable& table_;
  EntryFilter filter_;
  bool prunes_partitions_;
  ScanCounters& counters_;
  std::vector<Candidate> manifests_;
  uint64_t total_files_ = 0;
  std::unordered_set<std::string_view> complete_;  ///< The partitions of which all files have been taken.
};

}  // namespace winnow::paimon
