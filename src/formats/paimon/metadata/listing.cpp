#include "formats/paimon/metadata/listing.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "prune/judge.hpp"

namespace winnow::paimon {

Listing::Listing(ObjectStore& store, const PinnedTable& table, EntryFilter filter, const RuleSet& rules,
                 ScanCounters& counters)
    : store_(store),
      table_(table),
      filter_(std::move(filter)),
      prunes_partitions_(rules.Has(Rule::kPartitionValues)),
      counters_(counters) {
  table.RequireReadable(Depth::kFiles);
  const std::vector<DataField>& keys = table.schema.partition_keys;
  const bool uses_bounds = rules.Has(Rule::kManifestBounds);
  int64_t files = 0;
  for (const Snapshot::List& name : table.snapshot ? table.snapshot->lists : std::vector<Snapshot::List>()) {
    const auto list = table.LoadList(store, name);
    NamingFile(table.folder.ManifestPath(name.name), [&] {
      for (const ManifestInfo& info : list->manifests) {
        files += info.added_files - info.deleted_files;
        const int64_t entries = info.added_files + info.deleted_files;
        std::vector<ColumnBounds> bounds(keys.size());
        for (size_t key = 0; key < keys.size() && uses_bounds; ++key) {
          bounds[key] = info.partitions.Bounds(key, keys.size(), keys[key].type, entries);
          bounds[key].may_have_nulls |= !bounds[key].lower;  // pypaimon 1.3 counts no NULL in a commit of only NULLs.
        }
        if (uses_bounds && !filter_.MayMatch(info, bounds)) {
          counters.By(Rule::kManifestBounds).files += entries;
        } else {
          manifests_.push_back({.list = list, .info = &info, .bounds = std::move(bounds)});
        }
      }
    });
  }
  counters.files_total = total_files_ = std::max<int64_t>(0, files);
}

void Listing::ReadAll(IoPool* pool) {
  std::vector<size_t> all(manifests_.size());
  std::iota(all.begin(), all.end(), 0);
  Read(std::move(all), pool);
}

void Listing::Read(std::vector<size_t> numbers, IoPool* pool) {
  std::erase_if(numbers, [&](size_t number) { return manifests_[number].manifest != nullptr; });
  counters_.manifests_read += numbers.size();
  std::vector<std::shared_ptr<const Manifest>> loaded(numbers.size());
  RunTogether(pool, numbers.size(), [&](size_t i) {
    store_.CheckInterrupt();
    const Candidate& candidate = manifests_[numbers[i]];
    loaded[i] = table_.LoadManifest(store_, *candidate.list, *candidate.info, counters_.bytes_read);
  });
  for (size_t i = 0; i < numbers.size(); ++i) {
    manifests_[numbers[i]].manifest = std::move(loaded[i]);
    KeepMatchingPartitions(manifests_[numbers[i]]);
  }
}

void Listing::KeepMatchingPartitions(Candidate& candidate) const {
  const Manifest& manifest = *candidate.manifest;
  uint64_t skipped = 0;
  for (const Manifest::Block& block : manifest.blocks) {
    const Verdict verdict = prunes_partitions_ ? filter_.judge(block.bounds) : Verdict::kAll;
    if (verdict == Verdict::kNone) {
      skipped += block.entries;
      continue;
    }
    for (const Partition& partition : std::span(manifest.partitions).subspan(block.first, block.end - block.first)) {
      if (verdict == Verdict::kAll || filter_.judge(partition.bounds) != Verdict::kNone) {
        candidate.partitions.push_back(&partition);
      } else {
        skipped += partition.entries.size();
      }
    }
  }
  counters_.By(Rule::kPartitionValues).files += skipped;
}

std::vector<const Partition*> Listing::Partitions() const {
  std::vector<const Partition*> all;
  for (const Candidate& candidate : manifests_) {
    all.insert(all.end(), candidate.partitions.begin(), candidate.partitions.end());
  }
  return all;
}

std::vector<size_t> Listing::FindHolders(const std::vector<const Partition*>& partitions) const {
  std::vector<Predicate> tests;
  for (size_t key = 0; key < table_.schema.partition_keys.size(); ++key) {
    std::vector<Scalar> values;
    for (const Partition* partition : partitions) {
      if (const Cell& value = partition->bounds[key].lower) {
        values.push_back(*value);
      }
    }
    const bool has_null = values.size() < partitions.size();
    tests.emplace_back(ColumnTest{.column = key, .values = ValueSet::Of(std::move(values)), .null_passes = has_null});
  }
  const Predicate is_one_of_them = Predicate::AllOf(std::move(tests));
  std::vector<size_t> holders;
  for (size_t number = 0; number < manifests_.size() && !partitions.empty(); ++number) {
    if (Judge(is_one_of_them, KeyZone(manifests_[number].bounds)) != Verdict::kNone) {
      holders.push_back(number);
    }
  }
  return holders;
}

void Listing::KeepThoseWithDeletions(std::vector<const Partition*>& partitions, IoPool* pool) {
  std::vector<size_t> deleting = FindHolders(partitions);
  std::erase_if(deleting, [&](size_t number) { return manifests_[number].info->deleted_files == 0; });
  Read(std::move(deleting), pool);
  std::unordered_set<std::string_view> with_deletions;
  for (const Partition* partition : Partitions()) {
    if (!std::ranges::all_of(partition->entries, &FileEntry::is_added)) {
      with_deletions.insert(partition->row);
    }
  }
  std::erase_if(partitions, [&](const Partition* partition) { return !with_deletions.contains(partition->row); });
}

std::vector<LiveFile> Listing::TakeLiveFiles(std::span<const size_t> chosen, IoPool* pool) {
  Read({chosen.begin(), chosen.end()}, pool);
  // No manifest is chosen twice, so this is the only call.
  if (chosen.size() == manifests_.size()) {
    return LiveFiles();
  }
  std::vector<const Partition*> wanted;
  for (const size_t number : chosen) {
    std::ranges::copy_if(manifests_[number].partitions, std::back_inserter(wanted),
                         [&](const Partition* partition) { return !complete_.contains(partition->row); });
  }
  std::vector<const Partition*> needed_whole = wanted;
  if (!table_.schema.has_primary_key) {
    KeepThoseWithDeletions(needed_whole, pool);
  }
  Read(FindHolders(needed_whole), pool);
  std::unordered_set<std::string_view> whole;
  for (const Partition* partition : needed_whole) {
    whole.insert(partition->row);
  }
  const auto is_whole = [&](const Partition* partition) { return whole.contains(partition->row); };
  std::erase_if(wanted, is_whole);
  std::ranges::copy_if(Partitions(), std::back_inserter(wanted), is_whole);
  complete_.merge(whole);
  return FindLiveFiles(wanted);
}

std::vector<LiveFile> Listing::FindLiveFiles(const std::vector<const Partition*>& partitions) const {
  const auto hash = [](const LiveFile& file) { return std::hash<std::string>()(file.entry->identity); };
  const auto is_same = [](const LiveFile& a, const LiveFile& b) {
    return a.entry->identity == b.entry->identity && a.partition->row == b.partition->row;
  };
  std::unordered_map<LiveFile, size_t, decltype(hash), decltype(is_same)> places(partitions.size());
  // As in Java, a deletion cancels an addition that comes after it too.
  std::unordered_multiset<LiveFile, decltype(hash), decltype(is_same)> unmatched;
  const auto fail = [&](const std::string& cause) {
    throw FileError(FileError::Kind::kMalformed, table_.folder.path(), "its manifests " + cause);
  };
  std::vector<LiveFile> files;
  for (const Partition* partition : partitions) {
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
  // A deletion with no addition means that an entry is damaged, and the file that it meant may still count as live. But
  // if the partition can't match, the manifest that added the file may simply have been skipped.
  for (const LiveFile& file : unmatched) {
    if (filter_.judge(file.partition->bounds) != Verdict::kNone) {
      fail("delete " + file.entry->name + ", which none of them adds");
    }
  }
  std::erase_if(files, [](const LiveFile& file) { return file.entry == nullptr; });
  return files;
}

}  // namespace winnow::paimon
