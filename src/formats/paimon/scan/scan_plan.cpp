#include "formats/paimon/scan/scan_plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "formats/paimon/scan/merge_section.hpp"
#include "prune/judge.hpp"
#include "scan/skip/computed_zone.hpp"

namespace winnow::paimon {
namespace {

constexpr size_t kMaxBucketKeys = 4096;

/// The place among `fields` of the one that a column of a scan is.
std::optional<size_t> PlaceAmong(const std::vector<DataField>& fields, const ScanColumn& column) {
  const DataField* field = column.fields.empty() ? FindByName(fields, column.name) : nullptr;
  return field == nullptr ? std::nullopt : std::optional<size_t>(field - fields.data());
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

/// The rule `bucket_hash`: the hashes of the bucket keys that a predicate leaves, if it leaves few.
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

/// Throws unless a file has the keys that its table has. A damaged schema could else turn merging off.
void RequireKeysOfTable(const FileEntry& entry, const Schema& own, const Schema& current) {
  const bool has_key = !entry.min_key.empty() && BinaryRow(entry.min_key).size() > 0;
  if (!own.HasKeysOf(current) || has_key != current.has_primary_key) {
    throw FormatError("its file " + entry.name + " has other partition keys or another primary key than its schema");
  }
}

/// All versions of a row have the same key, so these may be applied before they are merged.
std::vector<ColumnTest> KeyTests(const Schema& schema, const ScanRequest& request) {
  std::vector<ColumnTest> tests;
  for (const Filter& filter : request.filters) {
    const ColumnTest* test = filter.is_hint ? nullptr : request.KernelTest(filter);
    if (const auto key = test == nullptr ? std::nullopt : PlaceAmong(schema.keys, request.columns[test->column])) {
      tests.emplace_back(*test).column = *key;
    }
  }
  return tests;
}

}  // namespace

ScanPlan::ScanPlan(TableScan scan, const ScanRequest& request, const Predicate& predicate) : scan_(std::move(scan)) {
  const PinnedTable& table = scan_.table;
  const Schema& schema = table.schema;
  table.RequireReadable(Depth::kRows);

  std::vector<std::optional<size_t>> keys(request.columns.size());
  std::ranges::transform(request.columns, keys.begin(),
                         [&](const auto& column) { return PlaceAmong(schema.partition_keys, column); });
  EntryFilter filter;
  filter.judge = [keys, &request, predicate](KeyBounds bounds) {
    return Judge(predicate, ComputedZone(request.columns, PartitionsZone(keys, bounds)));
  };
  filter.buckets = VisibleBuckets();
  filter.levels = schema.hides_level_zero() ? ValueSet::Above(Int128{0}) : filter.levels;
  listing_ = std::make_unique<Listing>(scan_.store, table, std::move(filter), request.rules, scan_.counters);
  index_ = table.LoadIndex(scan_.store);

  std::vector<DataFile> files;
  NamingFile(table.folder.path(), [&] {
    const auto hashes = request.rules.Has(Rule::kBucketHash) ? BucketHashes(schema, request, predicate) : std::nullopt;
    for (const LiveFile& live : listing_->LiveFiles()) {
      const FileEntry& entry = *live.entry;
      if (!scan_.schemas.contains(entry.schema_id)) {
        scan_.schemas.emplace(entry.schema_id, table.folder.ReadSchema(scan_.store, entry.schema_id));
      }
      RequireKeysOfTable(entry, scan_.schemas.at(entry.schema_id), schema);
      const auto leads_here = [&](int32_t hash) { return std::abs(hash % entry.total_buckets) == entry.bucket; };
      if (hashes && entry.total_buckets > 0 && entry.writer != FileEntry::Writer::kEarlyPython &&
          std::ranges::none_of(*hashes, leads_here) && IsBucketedAlike(scan_.schemas.at(entry.schema_id), schema)) {
        ++scan_.counters.By(Rule::kBucketHash).files;
      } else {
        files.push_back(Describe(live));
      }
    }
  });
  if (schema.has_primary_key) {
    MergeSection::Assign(scan_, files, KeyTests(schema, request));
  }
  files_ = std::make_unique<DataFiles>(scan_, std::move(files), request.columns);
}

DataFile ScanPlan::Describe(const LiveFile& live) {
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
  DataFile file{live, entry.external_path.value_or(folder + entry.name)};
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
