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

/// Picks the manifest entries that a query can use. The entry that adds a file and the one that deletes it agree in all
/// that is tested here, so both pass or neither does.
struct EntryFilter {
  /// Judges a zone that has these bounds on the partition keys.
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

/// Returns the buckets whose rows a query sees, which excludes postponed rows.
inline ValueSet VisibleBuckets() { return ValueSet::Above(Int128{FileEntry::kPostponed}); }

/// A data file that was added and has not been deleted. It points into a manifest that its `Listing` keeps alive.
struct LiveFile {
  const Partition* partition = nullptr;
  const FileEntry* entry = nullptr;
};

/// Finds a snapshot's live files in the partitions that pass a filter. It reads manifests only when asked to, and keeps
/// those that it has read alive. For one thread at a time.
class Listing {
 public:
  /// A manifest that the filter has not ruled out.
  struct Candidate {
    std::shared_ptr<const ManifestList> list;
    const ManifestInfo* info = nullptr;
    std::vector<ColumnBounds> bounds;  ///< The bounds on the partition keys.
    // These are set once the manifest has been read. `partitions` has only those that pass the filter.
    std::shared_ptr<const Manifest> manifest = {};
    std::vector<const Partition*> partitions = {};
  };

  /// Reads the snapshot's manifest lists, and no manifest.
  Listing(ObjectStore& store, const PinnedTable& table, EntryFilter filter, const RuleSet& rules,
          ScanCounters& counters);

  /// Returns the manifests in the order of their commits. A manifest's number is its place here.
  const std::vector<Candidate>& manifests() const { return manifests_; }
  /// Returns how many files the snapshot has, whatever the filter.
  uint64_t total_files() const { return total_files_; }

  void ReadAll(IoPool* pool = nullptr);
  /// Returns the matching partitions of the manifests that have been read, in commit order. A partition appears once
  /// for each manifest that has entries for it.
  std::vector<const Partition*> Partitions() const;
  /// Returns the live files of `Partitions` that pass the filter. It is right only after `ReadAll`.
  std::vector<LiveFile> LiveFiles() const { return FindLiveFiles(Partitions()); }

  /// Returns the live files of the `chosen` manifests, except those that an earlier call has returned. No manifest may
  /// be chosen twice.
  ///
  /// A later manifest may delete a file, and under a primary key, any file of a partition may replace rows of another.
  /// So for such a partition it reads all the manifests that can hold it, and returns all of its files at once.
  std::vector<LiveFile> TakeLiveFiles(std::span<const size_t> chosen, IoPool* pool);

 private:
  void Read(std::vector<size_t> numbers, IoPool* pool);
  void KeepMatchingPartitions(Candidate& candidate) const;
  /// Returns the manifests whose bounds leave room for any of these partitions.
  std::vector<size_t> FindHolders(const std::vector<const Partition*>& partitions) const;
  /// Keeps only the partitions from which some manifest deletes a file. It reads the manifests that might do so.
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
