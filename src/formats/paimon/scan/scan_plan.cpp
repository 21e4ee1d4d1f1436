#include "formats/paimon/scan/scan_plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "formats/paimon/scan/merge_section.hpp"
#include "prune/judge.hpp"
#include "scan/skip/computed_zone.hpp"

namespace winnow::paimon {
namespace {

/// Each file is tested against the hash of every wanted key, and many keys would reach nearly every bucket anyway.
constexpr size_t kMaxBucketKeys = 4096;

/// Returns, for each column of a scan, its place among the partition keys if it is one.
std::vector<std::optional<size_t>> FindPartitionKeys(const Schema& schema, const std::vector<ScanColumn>& columns) {
  std::vector<std::optional<size_t>> places;
  for (const ScanColumn& column : columns) {
    const DataField* key = column.fields.empty() ? FindByName(schema.partition_keys, column.name) : nullptr;
    places.push_back(key == nullptr ? std::nullopt : std::optional<size_t>(key - schema.partition_keys.data()));
  }
  return places;
}

/// Some partitions, in terms of a scan's columns.
class PartitionsZone final : public Zone {
 public:
  PartitionsZone(const std::vector<std::optional<size_t>>& keys, KeyBounds bounds) : keys_(keys), bounds_(bounds) {}

  ColumnBounds Bounds(size_t column) const override {
    const std::optional<size_t>& key = keys_[column];
    return key ? bounds_[*key] : ColumnBounds{};
  }

 private:
  const std::vector<std::optional<size_t>>& keys_;
  KeyBounds bounds_;
};

/// Applies the rule `bucket_hash`: returns the hashes of the bucket keys that pass a predicate, if there are few.
std::optional<std::vector<int32_t>> BucketHashes(const Schema& schema, const ScanRequest& request,
                                                 const Predicate& predicate) {
  const std::vector<DataField> named = schema.FieldsOf("bucket-key");
  const std::vector<DataField>& fields = named.empty() ? schema.keys : named;
  const bool is_hashed =
      schema.has_fixed_buckets() && FoldName(schema.Option("bucket-function.type", "default")) == "default";
  if (!is_hashed || fields.empty()) {
    return std::nullopt;
  }
  std::vector<std::vector<Scalar>> keys{{}};
  for (const DataField& field : fields) {
    const auto column = std::ranges::find_if(
        request.columns, [&](const ScanColumn& each) { return each.name == field.name && each.fields.empty(); });
    const ColumnTest test = predicate.ImpliedFor(column - request.columns.begin());
    const auto values = test.values.Members(kMaxBucketKeys / std::max<size_t>(1, keys.size()));
    const bool can_hash = field.type.is_integer() || field.type.id == TypeId::kDate || field.type.id == TypeId::kText;
    if (!values || test.null_passes || !can_hash) {
      return std::nullopt;
    }
    for (const std::vector<Scalar>& start : std::exchange(keys, {})) {
      for (const Scalar& value : *values) {
        keys.emplace_back(start).push_back(value);
      }
    }
  }
  std::vector<int32_t> hashes(keys.size());
  std::ranges::transform(keys, hashes.begin(), [&](const auto& key) { return BinaryRow::HashOf(fields, key); });
  return hashes;
}

/// Whether a file's rows were put in their bucket by the same function of the same bytes as the table's would be now.
bool IsBucketedAlike(const Schema& own, const Schema& current) {
  const auto is_alike = [&](const DataField& now) {
    const DataField* then = FindById(own.fields, now.id);
    return then != nullptr && then->type.id == now.type.id;
  };
  return own.has_fixed_buckets() && own.Option("bucket-key") == current.Option("bucket-key") &&
         std::ranges::all_of(current.keys, is_alike) && std::ranges::all_of(current.FieldsOf("bucket-key"), is_alike);
}

/// Throws unless a file has the keys that its table has. A damaged schema could otherwise turn merging off.
void RequireKeysOfTable(const FileEntry& entry, const Schema& own, const Schema& current) {
  const bool has_key = !entry.min_key.empty() && BinaryRow(entry.min_key).size() > 0;
  if (!own.HasKeysOf(current) || has_key != current.has_primary_key) {
    throw FormatError("its file " + entry.name + " has other partition keys or another primary key than its schema");
  }
}

}  // namespace

ScanPlan::ScanPlan(const TableScan& scan, const ScanRequest& request, const Predicate& predicate)
    : DataFiles(scan, request.columns),
      partition_key_of_(FindPartitionKeys(scan.table.schema, columns_)),
      listing_(scan.store, scan.table, MakeEntryFilter(predicate), request.rules, scan.counters),
      index_(scan.table.LoadIndex(scan.store)),
      key_tests_(FindKeyTests(scan.table.schema, request)),
      is_listed_(listing_.manifests().size()) {
  may_have_deleted_rows_ = scan.table.schema.has_primary_key || (index_ && !index_->vectors.empty());
  if (request.rules.Has(Rule::kBucketHash)) {
    bucket_hashes_ =
        NamingFile(scan.table.folder.path(), [&] { return BucketHashes(scan.table.schema, request, predicate); });
  }
}

EntryFilter ScanPlan::MakeEntryFilter(const Predicate& predicate) const {
  scan_.table.RequireReadable(Depth::kRows);
  return {.judge =
              [this, predicate](KeyBounds bounds) {
                return Judge(predicate, ComputedZone(columns_, PartitionsZone(partition_key_of_, bounds)));
              },
          .buckets = VisibleBuckets(),
          .levels = scan_.table.schema.hides_level_zero() ? ValueSet::Above(Int128{0}) : ValueSet::Everything()};
}

std::vector<UnlistedManifest> ScanPlan::UnlistedManifests() const {
  const std::scoped_lock lock(mutex_);
  std::vector<UnlistedManifest> unlisted;
  for (size_t number = 0; number < is_listed_.size(); ++number) {
    if (!is_listed_[number]) {
      unlisted.push_back(
          {.number = number, .files = static_cast<uint64_t>(listing_.manifests()[number].info->added_files)});
    }
  }
  return unlisted;
}

ColumnBounds ScanPlan::ManifestBounds(size_t manifest, size_t column) const {
  return PartitionsZone(partition_key_of_, listing_.manifests()[manifest].bounds).Bounds(column);
}

FileRange ScanPlan::ListFiles(std::span<const size_t> manifests, IoPool* pool) {
  const std::scoped_lock lock(mutex_);
  std::vector<DataFile> files;
  NamingFile(scan_.table.folder.path(), [&] {
    for (const LiveFile& live : listing_.TakeLiveFiles(manifests, pool)) {
      const Schema& own = schemas_.Get(scan_, live.entry->schema_id);
      RequireKeysOfTable(*live.entry, own, scan_.table.schema);
      if (IsInOtherBucket(*live.entry, own)) {
        ++scan_.counters.By(Rule::kBucketHash).files;
      } else {
        files.push_back(Describe(live, own));
      }
    }
  });
  if (scan_.table.schema.has_primary_key) {
    MergeSection::Assign(scan_, files, key_tests_);
  }
  for (const size_t number : manifests) {
    is_listed_[number] = true;
  }
  return Append(std::move(files));
}

bool ScanPlan::IsInOtherBucket(const FileEntry& entry, const Schema& own) const {
  const auto leads_here = [&](int32_t hash) { return std::abs(hash % entry.total_buckets) == entry.bucket; };
  return bucket_hashes_ && entry.total_buckets > 0 && entry.writer != FileEntry::Writer::kEarlyPython &&
         std::ranges::none_of(*bucket_hashes_, leads_here) && IsBucketedAlike(own, scan_.table.schema);
}

DataFile ScanPlan::Describe(const LiveFile& live, const Schema& own) {
  const PinnedTable& table = scan_.table;
  const FileEntry& entry = *live.entry;
  if (!entry.name.ends_with(".parquet")) {
    const std::string format = entry.format();
    const std::map<std::string, std::string> titles{{"orc", "ORC"}, {"avro", "Avro"}};
    Refuse(table.folder.path(), (titles.contains(format) ? titles.at(format) : format) + " data files");
  }
  if (entry.written_columns) {
    Refuse(table.folder.path(), "data files that hold only some columns");
  }
  if (std::exchange(last_partition_, live.partition) != live.partition) {
    last_folder_ = table.PartitionFolder(live.partition->values, scan_.store);
  }
  std::string folder = PinnedTable::BucketFolder(last_folder_, entry.bucket);
  if (entry.writer != FileEntry::Writer::kJava && !entry.external_path) {
    const std::string other =
        PinnedTable::BucketFolder(table.PythonPartitionFolder(live.partition->values), entry.bucket);
    folder = other != folder && scan_.store.Exists(other + entry.name) ? other : folder;
  }
  DataFile file{live, entry.external_path.value_or(folder + entry.name), &own};
  if (index_ && index_->vectors.contains(live.partition->row)) {
    const auto& by_file = index_->vectors.at(live.partition->row);
    if (const auto found = by_file.find(entry.name); found != by_file.end()) {
      if (!table.schema.Flag("deletion-vectors.enabled")) {  // Java then brings the deleted rows back.
        Refuse(table.folder.path(), "deletion vectors but without the option deletion-vectors.enabled");
      }
      const bool is_beside = table.schema.Flag("index-file-in-data-file-dir");
      file.deletions = &found->second;
      file.deletions_path = found->second.external_path.value_or(
          (is_beside ? folder : table.folder.path() + "/index/") + found->second.index_file);
    }
  }
  return file;
}

}  // namespace winnow::paimon
