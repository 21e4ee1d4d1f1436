#include "formats/paimon/metadata/listing.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace winnow::paimon {

Listing::Listing(ObjectStore& store, const PinnedTable& table, EntryFilter filter, const RuleSet& rules,
                 ScanCounters& counters)
    : table_(table), filter_(std::move(filter)) {
  table.RequireReadable(Depth::kFiles);
  int64_t files = 0;
  uint64_t bytes_read = 0;
  for (const Snapshot::List& name : table.snapshot ? table.snapshot->lists : std::vector<Snapshot::List>()) {
    const auto list = table.LoadList(store, name);
    for (const ManifestInfo& info : list->manifests) {
      store.CheckInterrupt();
      files += info.added_files - info.deleted_files;
      if (rules.Has(Rule::kManifestBounds) &&
          !NamingFile(table.folder.ManifestPath(name.name), [&] { return MayMatch(info); })) {
        counters.By(Rule::kManifestBounds).files += info.added_files + info.deleted_files;
        continue;
      }
      ++counters.manifests_read;
      manifests_.push_back(table.LoadManifest(store, info, bytes_read));
      Add(*manifests_.back(), rules.Has(Rule::kPartitionValues), counters);
    }
  }
  counters.bytes_read += bytes_read;
  counters.files_total = std::max<int64_t>(0, files);
}

bool Listing::MayMatch(const ManifestInfo& info) const {
  const std::vector<DataField>& keys = table_.schema.partition_keys;
  std::vector<ColumnBounds> bounds(keys.size());
  for (size_t key = 0; key < keys.size(); ++key) {
    bounds[key] = info.partitions.Bounds(key, keys.size(), keys[key].type, info.added_files + info.deleted_files);
  }
  return filter_.buckets.Covers(info.buckets.lower, info.buckets.upper) != Verdict::kNone &&
         filter_.levels.Covers(info.levels.lower, info.levels.upper) != Verdict::kNone &&
         filter_.judge(bounds) != Verdict::kNone;
}

void Listing::Add(const Manifest& manifest, bool prunes, ScanCounters& counters) {
  uint64_t skipped = 0;
  for (const Manifest::Block& block : manifest.blocks) {
    const Verdict verdict = prunes ? filter_.judge(block.bounds) : Verdict::kAll;
    if (verdict == Verdict::kNone) {
      skipped += block.entries;
      continue;
    }
    for (const Partition& partition : std::span(manifest.partitions).subspan(block.first, block.end - block.first)) {
      if (verdict == Verdict::kAll || filter_.judge(partition.bounds) != Verdict::kNone) {
        partitions_.push_back(&partition);
      } else {
        skipped += partition.entries.size();
      }
    }
  }
  counters.By(Rule::kPartitionValues).files += skipped;
}

std::vector<LiveFile> Listing::LiveFiles() const {
  const auto hash = [](const LiveFile& file) { return std::hash<std::string>()(file.entry->identity); };
  const auto is_same = [](const LiveFile& a, const LiveFile& b) {
    return a.entry->identity == b.entry->identity && a.partition->row == b.partition->row;
  };
  std::unordered_map<LiveFile, size_t, decltype(hash), decltype(is_same)> places(partitions_.size());
  // As in Java, a deletion cancels an addition that comes after it too.
  std::unordered_multiset<LiveFile, decltype(hash), decltype(is_same)> unmatched;
  const auto fail = [&](const std::string& cause) {
    throw FileError(FileError::Kind::kMalformed, table_.folder.path(), "its manifests " + cause);
  };
  std::vector<LiveFile> files;
  for (const Partition* partition : partitions_) {
    for (const FileEntry& entry : partition->entries) {
      const LiveFile file{.partition = partition, .entry = &entry};
      if (!filter_.Passes(entry)) {
        continue;
      }
      if (!entry.is_added) {
        if (const auto added = places.extract(file)) {
          files[added.mapped()] = {};
        } else {
          unmatched.insert(file);
        }
      } else if (unmatched.empty() || !unmatched.extract(file)) {
        if (!places.try_emplace(file, files.size()).second) {
          fail("add " + entry.name + " twice");
        }
        files.push_back(file);
      }
    }
  }
  // An entry is damaged, and so the file that was meant may still count. But where a partition can't match, the
  // manifest that added the file may just have been skipped.
  for (const LiveFile& file : unmatched) {
    if (filter_.judge(file.partition->bounds) != Verdict::kNone) {
      fail("delete " + file.entry->name + ", which none of them adds");
    }
  }
  std::erase_if(files, [](const LiveFile& file) { return file.entry == nullptr; });
  return files;
}

}  // namespace winnow::paimon
