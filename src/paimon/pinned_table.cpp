#include "paimon/pinned_table.hpp"

#include <array>
#include <string_view>
#include <utility>

#include "paimon/text.hpp"

namespace winnow::paimon {
namespace {

// Each changes which rows a table has, in a way that Winnow doesn't follow.
constexpr auto kRefusedOptions = std::to_array(
    {"chain-table.enabled", "data-evolution.enabled", "incremental-between", "incremental-between-timestamp",
     "pk-clustering-override", "postpone.merge-on-read", "query-auth.enabled", "scan.bucket", "scan.fallback-branch",
     "scan.primary-branch", "scan.snapshot-id", "scan.tag-name", "scan.timestamp", "scan.timestamp-millis",
     "scan.version", "scan.watermark", "sequence.snapshot-ordering"});

std::string Escape(const std::string& text) {
  constexpr std::string_view kEscaped = "\"#%'*/:=?\\{}[]^\x7F";
  std::string escaped;
  for (const char character : text) {
    if (const auto byte = static_cast<uint8_t>(character);
        byte < ' ' || kEscaped.find(character) != std::string_view::npos) {
      escaped.append("%").append(HexOf(byte));
    } else {
      escaped += character;
    }
  }
  return escaped;
}

std::string NameOrDefault(const Schema& schema, const Datum& value, const std::string& text) {
  return IsNull(value) || IsBlank(text) ? schema.default_partition_name() : text;
}

std::string DataFolder(const PinnedTable& table) {
  const std::string below = table.schema.Option("data-file.path-directory");
  return table.folder.path() + "/" + (below.empty() ? "" : below + "/");
}

}  // namespace

PinnedTable PinnedTable::Open(Store& store, TableFolder folder, const Travel& travel) {
  if (std::holds_alternative<std::monostate>(travel)) {
    auto snapshot = folder.Find(store, travel);  // First, so that no file is newer than the schema.
    Schema schema = folder.LatestSchema(store);
    return {.folder = std::move(folder), .snapshot = std::move(snapshot), .schema = std::move(schema)};
  }
  Schema latest = folder.LatestSchema(store);
  auto snapshot = folder.Find(store, travel);
  Schema schema = folder.ReadSchema(store, snapshot ? snapshot->schema_id : 0);
  schema.options = std::move(latest.options);  // Only the columns are those of the time.
  return {.folder = std::move(folder), .snapshot = std::move(snapshot), .schema = std::move(schema)};
}

void PinnedTable::RequireReadable() const {
  const std::string engine = FoldName(schema.Option("merge-engine", "deduplicate"));
  if (schema.has_primary_key && engine != "deduplicate" && engine != "first-row") {
    Refuse(folder.path(), "the merge engine " + engine);
  }
  if (const std::string type = FoldName(schema.Option("type", "table"));
      type != "table" && type != "materialized-table") {
    Refuse(folder.path(), "the type " + type);
  }
  for (const std::string option : kRefusedOptions) {
    if (!schema.Option(option).empty() && FoldName(schema.Option(option)) != "false") {
      Refuse(folder.path(), "the option " + option);
    }
  }
  for (const DataField& key : schema.partition_keys) {
    if (!key.type.ToColumnType().is_ordered()) {
      Refuse(folder.path(), "a partition key of type " + key.type.text);
    }
  }
}

std::shared_ptr<const ManifestList> PinnedTable::LoadList(Store& store, const Snapshot::List& list) const {
  return store.Load<ManifestList>(folder.ManifestPath(list.name), [&](std::string_view file) {
    ManifestList parsed = ManifestList::Parse(file);
    Require(std::ssize(file) == list.size.value_or(std::ssize(file)), "it has another size than its snapshot says");
    return parsed;
  });
}

std::shared_ptr<const IndexManifest> PinnedTable::LoadIndex(Store& store) const {
  if (!snapshot || !snapshot->index_manifest) {
    return nullptr;
  }
  return store.Load<IndexManifest>(folder.ManifestPath(*snapshot->index_manifest), IndexManifest::Parse);
}

std::string PinnedTable::NameOf(const DataField& key, const Datum& value, TimeZone& zone) const {
  const bool is_legacy = schema.has_legacy_partition_names();
  return NameOrDefault(schema, value, is_legacy ? JavaText(key.type, value) : CastText(key.type, value, zone));
}

std::string PinnedTable::PartitionFolder(std::span<const Datum> values, TimeZone& zone) const {
  std::string path = DataFolder(*this);
  for (size_t i = 0; i < values.size(); ++i) {
    const DataField& key = schema.partition_keys[i];
    path.append(Escape(key.name)).append("=").append(Escape(NameOf(key, values[i], zone))).append("/");
  }
  return path;
}

std::string PinnedTable::PythonPartitionFolder(std::span<const Datum> values) const {
  std::string path = DataFolder(*this);
  for (size_t i = 0; i < values.size(); ++i) {
    const DataField& key = schema.partition_keys[i];
    path.append(key.name)
        .append("=")
        .append(NameOrDefault(schema, values[i], PythonText(key.type, values[i])))
        .append("/");
  }
  return path;
}

std::string PinnedTable::BucketFolder(const std::string& partition_folder, int64_t bucket) {
  return partition_folder + "bucket-" + (bucket == FileEntry::kPostponed ? "postpone" : std::to_string(bucket)) + "/";
}

}  // namespace winnow::paimon
