#include "paimon/pinned_table.hpp"

#include <string_view>
#include <utility>

#include "paimon/system_tables.hpp"
#include "paimon/text.hpp"

namespace winnow::paimon {
namespace {

constexpr int64_t kPostponedBucket = -2;

std::string Escape(const std::string& text) {
  constexpr std::string_view kEscaped = "\"#%'*/:=?\\{}[]^\x7F";
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::string escaped;
  for (const char character : text) {
    if (const auto byte = static_cast<uint8_t>(character);
        byte < ' ' || kEscaped.find(character) != std::string_view::npos) {
      escaped.append({'%', kHex[byte / 16], kHex[byte % 16]});
    } else {
      escaped += character;
    }
  }
  return escaped;
}

}  // namespace

PinnedTable PinnedTable::Open(Store& store, TableFolder folder, const Travel& travel) {
  if (std::holds_alternative<std::monostate>(travel)) {
    auto snapshot = folder.Find(store, travel);  // First, so that no file is newer than the schema.
    Schema schema = folder.LatestSchema(store);
    return {.folder = std::move(folder), .snapshot = std::move(snapshot), .schema = std::move(schema)};
  }
  folder.LatestSchema(store);  // It has the clearer error where there is no table.
  auto snapshot = folder.Find(store, travel);
  Schema schema = folder.ReadSchema(store, snapshot ? snapshot->schema_id : 0);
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
  for (const std::string option : {"data-evolution.enabled", "chain-table.enabled", "query-auth.enabled",
                                   "postpone.merge-on-read", "scan.fallback-branch", "scan.primary-branch"}) {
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
  const bool is_legacy = schema.Flag("partition.legacy-name", true);
  std::string text = is_legacy ? JavaText(key.type, value) : CastText(key.type, value, zone);
  return IsNull(value) || IsBlank(text) ? schema.default_partition_name() : text;
}

std::string PinnedTable::PartitionFolder(std::span<const Datum> values, TimeZone& zone) const {
  const std::string below = schema.Option("data-file.path-directory");
  std::string path = folder.path() + "/" + (below.empty() ? "" : below + "/");
  for (size_t i = 0; i < values.size(); ++i) {
    const DataField& key = schema.partition_keys[i];
    path.append(Escape(key.name)).append("=").append(Escape(NameOf(key, values[i], zone))).append("/");
  }
  return path;
}

std::string PinnedTable::BucketFolder(const std::string& partition_folder, int64_t bucket) {
  return partition_folder + "bucket-" + (bucket == kPostponedBucket ? "postpone" : std::to_string(bucket)) + "/";
}

TableName TableName::Parse(std::string name) {
  constexpr std::string_view kBranch = "$branch_";
  TableName parsed;
  if (const size_t last = name.rfind('$');
      last != std::string::npos && FindSystemTable(name.substr(last + 1)) != nullptr) {
    parsed.system_table = name.substr(last + 1);
    name.erase(last);
  }
  if (const size_t last = name.rfind(kBranch); last != std::string::npos && name.find('/', last) == std::string::npos) {
    parsed.branch = name.substr(last + kBranch.size());
    name.erase(last);
  }
  parsed.table = std::move(name);
  return parsed;
}

}  // namespace winnow::paimon
