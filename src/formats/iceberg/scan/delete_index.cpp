#include "formats/iceberg/scan/delete_index.hpp"

#include <algorithm>
#include <utility>

namespace winnow::iceberg {
namespace {

using Content = ContentFile::Content;

/// Whether two zones may have a value in common. NULL counts as one.
bool MayShareValue(const ColumnBounds& a, const ColumnBounds& b) {
  if (a.is_doubtful || b.is_doubtful || (a.may_have_nulls && b.may_have_nulls) || a.may_have_nans || b.may_have_nans) {
    return true;
  }
  return a.may_have_values && b.may_have_values && !(a.upper && a.upper < b.lower) && !(b.upper && b.upper < a.lower);
}

}  // namespace

DeleteIndex::DeleteIndex(const TableScan& scan, const ManifestList& list)
    : scan_(scan), uses_bounds_(scan.rules.Has(Rule::kDeleteBounds) && scan.reliance == Reliance::kAsEarned) {
  for (const ManifestInfo& info : list.manifests) {
    if (info.has_deletes && info.live_files() != 0) {
      unread_.push_back(&info);
    }
  }
}

void DeleteIndex::Assign(std::span<DataFile> files, IoPool* pool) {
  if (is_empty()) {
    return;
  }
  ReadManifestsFor(files, pool);
  for (DataFile& file : files) {
    scan_.store.CheckInterrupt();
    file.deletes = NamingFile(file.entry->path, [&] { return Find(*file.entry); });
    std::ranges::for_each(file.deletes, &ContentFile::RequireReadable);
  }
}

void DeleteIndex::ReadManifestsFor(std::span<const DataFile> files, IoPool* pool) {
  // What can't serve the oldest file of a partition can't serve the others.
  std::unordered_map<std::string_view, const ContentFile*> oldest;
  for (const DataFile& file : files) {
    const ContentFile*& known = oldest[file.entry->partition->key];
    known = known != nullptr && known->sequence_number <= file.entry->sequence_number ? known : file.entry.get();
  }
  std::vector<const ManifestInfo*> wanted;
  std::vector<const ManifestInfo*> left;
  for (const ManifestInfo* manifest : unread_) {
    scan_.store.CheckInterrupt();
    const auto serves = [&](const auto& partition) { return MayServe(*manifest, *partition.second); };
    (std::ranges::any_of(oldest, serves) ? wanted : left).push_back(manifest);
  }
  std::vector<std::shared_ptr<const Manifest>> loaded(wanted.size());
  RunTogether(pool, wanted.size(),
              [&](size_t i) { loaded[i] = scan_.table.LoadManifest(scan_.store, *wanted[i], scan_.counters); });
  for (const auto& manifest : loaded) {
    for (const auto& file : owned_.emplace_back(manifest)->files) {
      Add(*file);
    }
  }
  unread_ = std::move(left);
}

bool DeleteIndex::MayServe(const ManifestInfo& manifest, const ContentFile& data) const {
  if (!scan_.rules.Has(Rule::kManifestBounds)) {
    return true;
  }
  if (manifest.sequence_number < data.sequence_number) {
    return false;
  }
  const PartitionSpec& spec = scan_.table.SpecOf(manifest);
  if (spec.id != data.partition->spec_id) {
    return spec.is_unpartitioned();
  }
  for (size_t place = 0; place < spec.fields.size(); ++place) {
    if (spec.fields[place].type.is_ordered() &&
        !MayShareValue(manifest.PartitionBounds(spec, place), data.partition->Bounds(spec, place))) {
      return false;
    }
  }
  return true;
}

void DeleteIndex::Add(const ContentFile& file) {
  Deletes deletes{.file = &file};
  for (const int64_t id : file.equality_ids) {
    deletes.bounds.push_back(file.Bounds(deletes.fields.emplace_back(FindEqualityField(scan_.table, file, id))));
  }
  if (file.referenced_file) {
    by_path_[*file.referenced_file].push_back(std::move(deletes));
  } else if (file.content == Content::kPositionDeletes) {
    deletes.bounds.push_back(file.Bounds({&DeletedPathField()}));
    by_partition_[file.partition->key].push_back(std::move(deletes));
  } else {
    const bool is_global = scan_.table.metadata->SpecOf(file.partition->spec_id).is_unpartitioned();
    (is_global ? global_ : by_partition_[file.partition->key]).push_back(std::move(deletes));
  }
}

std::vector<const ContentFile*> DeleteIndex::Find(const ContentFile& data) const {
  std::vector<const ContentFile*> found;
  const auto consider = [&](const Deletes& deletes) {
    // A commit may delete rows that it adds by their position, but equality deletes are for earlier commits alone.
    const bool is_by_value = deletes.file->content == Content::kEqualityDeletes;
    if (deletes.file->sequence_number < data.sequence_number ||
        (is_by_value && deletes.file->sequence_number == data.sequence_number)) {
      Require(!deletes.file->vector, "it is newer than its deletion vector");
    } else if (MayTouch(deletes, data)) {
      found.push_back(deletes.file);
    } else {
      ++scan_.counters.By(Rule::kDeleteBounds).files;
    }
  };
  if (const auto own = by_path_.find(data.path); own != by_path_.end()) {
    for (const Deletes& deletes : own->second) {
      Require(deletes.file->partition->key == data.partition->key, "its deletes are in another partition than it is");
      consider(deletes);
    }
  }
  if (const auto beside = by_partition_.find(data.partition->key); beside != by_partition_.end()) {
    std::ranges::for_each(beside->second, consider);
  }
  std::ranges::for_each(global_, consider);

  const auto vectors = std::ranges::count_if(found, [](const ContentFile* file) { return file->vector.has_value(); });
  Require(vectors <= 1, "it has two deletion vectors");
  // A vector has all the earlier position deletes in it.
  std::erase_if(found, [&](const ContentFile* file) {
    return vectors > 0 && file->content == Content::kPositionDeletes && !file->vector;
  });
  return found;
}

bool DeleteIndex::MayTouch(const Deletes& deletes, const ContentFile& data) const {
  if (!uses_bounds_ || deletes.bounds.empty()) {
    return true;
  }
  if (deletes.fields.empty()) {
    return SpellingsOf(data.path).Covers(deletes.bounds[0].lower, deletes.bounds[0].upper) != Verdict::kNone;
  }
  for (size_t i = 0; i < deletes.fields.size(); ++i) {
    if (!MayShareValue(deletes.bounds[i], scan_.BoundsOf(data, deletes.fields[i]))) {
      return false;
    }
  }
  return true;
}

}  // namespace winnow::iceberg
