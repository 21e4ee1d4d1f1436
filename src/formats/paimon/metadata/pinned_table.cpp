#include "formats/paimon/metadata/pinned_table.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "formats/paimon/values/text.hpp"

namespace winnow::paimon {
namespace {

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

PinnedTable PinnedTable::Open(ObjectStore& store, TableFolder folder, const TimeTravel& travel) {
  const int64_t listed_schema = folder.LatestSchemaId(store);
  auto snapshot = folder.Find(store, travel);
  const int64_t latest_schema = std::max(listed_schema, snapshot ? snapshot->schema_id : 0);
  Schema schema = folder.ReadSchema(store, latest_schema);
  if (snapshot && snapshot->schema_id != latest_schema && !std::holds_alternative<std::monostate>(travel)) {
    auto options = std::move(schema.options);
    schema = folder.ReadSchema(store, snapshot->schema_id);
    schema.options = std::move(options);
  }
  return {.folder = std::move(folder), .snapshot = std::move(snapshot), .schema = std::move(schema)};
}

void PinnedTable::RequireReadable(Depth depth) const {
  RequireFollowedOptions(folder, schema, depth);
  for (const DataField& key : schema.partition_keys) {
    if (depth != Depth::kHistory && !key.type.ToColumnType().is_ordered()) {
      Refuse(folder.path(), "a partition key of type " + key.type.text);
    }
  }
}

std::shared_ptr<const ManifestList> PinnedTable::LoadList(ObjectStore& store, const Snapshot::List& list) const {
  const std::string path = folder.ManifestPath(list.name);
  auto loaded = store.Load<ManifestList>(path, "", ManifestList::Parse);
  // An Avro file that is cut after its header or a block is still valid.
  NamingFile(path, [&] {
    if (list.size) {
      Require(std::cmp_equal(loaded->version.size, *list.size), "it has another size than its snapshot says");
    } else {
      Require(!list.changes_rows || !loaded->manifests.empty(), "it is empty, but its snapshot counts rows in it");
    }
  });
  return loaded;
}

std::shared_ptr<const Manifest> PinnedTable::LoadManifest(ObjectStore& store, const ManifestList& list,
                                                          const ManifestInfo& info, Counter& bytes_read) const {
  std::string parse_key = std::to_string(info.added_files).append(",").append(std::to_string(info.deleted_files));
  for (const DataField& key : schema.partition_keys) {
    parse_key.append(1, '\0').append(key.type.text);
  }
  const auto parse = [&](std::string_view file) {
    bytes_read += file.size();
    return Manifest::Parse(file, info, schema.partition_keys);
  };
  return store.Load<Manifest>(folder.ManifestPath(info.name), parse_key, parse, list.version);
}

std::shared_ptr<const IndexManifest> PinnedTable::LoadIndex(ObjectStore& store) const {
  if (!snapshot || !snapshot->index_manifest) {
    return nullptr;
  }
  return store.Load<IndexManifest>(folder.ManifestPath(*snapshot->index_manifest), "", IndexManifest::Parse);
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
