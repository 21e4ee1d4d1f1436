#include "formats/iceberg/metadata/pinned_table.hpp"

#include <algorithm>
#include <utility>

#include "encoding/message.hpp"
#include "formats/iceberg/metadata/table_folder.hpp"
#include "io/paths.hpp"

namespace winnow::iceberg {
namespace {

std::string ParentOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash);
}

/// Returns the rest of a path that lies below a folder, from its slash on.
std::optional<std::string> PartBelow(const std::string& folder, const std::string& path) {
  const std::string start = NormalizePath(folder);
  const std::string whole = NormalizePath(path);
  return whole.starts_with(start + '/') ? std::optional(whole.substr(start.size())) : std::nullopt;
}

/// A table was copied as a whole if its metadata file lies as far below the new folder as its manifests lay below the
/// old one. For any other, the paths in the metadata are all there is to go by.
std::string FindFolder(const PinnedTable& table) {
  const std::string& recorded = table.metadata->location();
  const std::string beside = ParentOf(table.source);
  std::optional<std::string> below = "/metadata";
  if (const Snapshot* snapshot = table.version.snapshot) {
    const std::vector<std::string> manifests = snapshot->json["manifests"].Texts();
    const auto list = snapshot->json["manifest-list"].MaybeText();
    below = PartBelow(recorded, ParentOf(list.value_or(manifests.empty() ? "" : manifests.front())));
  }
  if (below == '/' + beside) {
    return ".";
  }
  return below && beside.ends_with(*below) ? beside.substr(0, beside.size() - below->size()) : recorded;
}

/// As in DuckDB's own extension, a version that is text may also be that of a metadata file. `travel` is then cleared.
std::string ChooseMetadata(ObjectStore& store, const std::string& folder, TimeTravel& travel) {
  std::string current = FindCurrentMetadata(store, folder);
  const auto* name = std::get_if<std::string>(&travel);
  if (name != nullptr && (current.empty() || !LoadMetadata(store, current)->HasVersion(*name))) {
    if (auto named = FindMetadata(store, folder, *name)) {
      travel = {};
      return std::move(*named);
    }
  }
  if (current.empty()) {
    AskForMetadata(store, folder);
  }
  return current;
}

void RequireWhole(const ManifestList& list, const Snapshot& snapshot) {
  // Totals can drift, so they are believed only against a list that looks cut.
  uint64_t files = 0;
  for (const ManifestInfo& info : list.manifests) {
    if (!info.live_files()) {
      return;
    }
    files += info.live_files().value_or(0);
  }
  const auto total = [&](const char* name) { return snapshot.Total(name).value_or(0); };
  const uint64_t expected =
      std::max(total("total-data-files") + total("total-delete-files"), total("added-data-files"));
  Require(!list.may_be_cut || files >= expected, "it is cut short: it has fewer files than its snapshot says");
}

}  // namespace

std::string NormalizePath(const std::string& path) {
  std::string plain = WithoutFinalSlashes(WithoutFileScheme(path));
  if (plain.starts_with("s3a://") || plain.starts_with("s3n://")) {
    plain.erase(2, 1);
  }
  return plain.erase(0, plain.starts_with("./") ? 2 : 0);
}

PinnedTable PinnedTable::Open(ObjectStore& store, const TableName& name, TimeTravel travel) {
  const std::string path = WithoutFinalSlashes(name.table);
  const std::string file = IsMetadataFile(path) ? path : ChooseMetadata(store, path, travel);
  PinnedTable table{.metadata = LoadMetadata(store, file),
                    .source = file,
                    .origin = NormalizePath(path),
                    .folder = {},
                    .branch = name.branch == "main" ? "" : name.branch};
  const auto moves = name.options.find("allow_moved_paths");
  const bool follows_moves =
      moves == name.options.end() || (FoldName(moves->second) != "false" && moves->second != "0");
  NamingFile(file, [&] {
    table.version = table.metadata->Choose(travel, table.branch);
    if (const auto schema = name.options.find("schema_id"); schema != name.options.end()) {
      table.version.schema = &table.metadata->SchemaOf(std::stoll(schema->second));  // Spark's connector has chosen it.
    }
    table.folder = follows_moves ? FindFolder(table) : table.metadata->location();
  });
  return table;
}

std::string PinnedTable::Save() const {
  return MessageWriter().Text(metadata->WithOnly(version)).Text(source).Text(origin).Text(folder).Text(branch).bytes();
}

PinnedTable PinnedTable::Restore(std::string_view saved) {
  MessageReader in(saved);
  PinnedTable table{.metadata = std::make_shared<const TableMetadata>(Json::Parse(in.View())),
                    .source = in.Text(),
                    .origin = in.Text(),
                    .folder = in.Text(),
                    .branch = in.Text(),
                    .has_history = false};
  table.version = table.metadata->Choose({}, "");
  return table;
}

std::string PinnedTable::Resolve(const std::string& recorded) const {
  const auto below = PartBelow(metadata->location(), recorded);
  return WithoutFileScheme(below ? WithoutFinalSlashes(folder) + *below : recorded);
}

bool PinnedTable::IsFileConstant(const Field& column) const {
  // A writer may put both zeros of a float in one partition, and a host may want a UUID as text.
  return !column.type.is_float() && column.type.id != TypeId::kUuid &&
         std::ranges::all_of(metadata->specs(),
                             [&](const PartitionSpec& spec) { return spec.FindIdentity(column).has_value(); });
}

std::shared_ptr<const ManifestList> PinnedTable::LoadList(ObjectStore& store) const {
  const auto listed = std::make_shared<ManifestList>();
  if (version.snapshot == nullptr) {
    return listed;
  }
  return NamingFile(source, [&]() -> std::shared_ptr<const ManifestList> {
    const Json& snapshot = version.snapshot->json;
    if (!snapshot["key-id"].is_null()) {
      Refuse("encryption");
    }
    if (snapshot["manifest-list"].is_null() && snapshot["manifests"].is_array()) {
      for (const std::string& path : snapshot["manifests"].Texts()) {
        const auto header = store.Load<ManifestHeader>(Resolve(path), "header", ManifestHeader::Parse);
        listed->manifests.push_back({.path = path, .size = header->version.size, .spec_id = header->spec_id});
      }
      return listed;
    }
    const std::string path = Resolve(snapshot["manifest-list"].Text());
    auto list = store.Load<ManifestList>(path, "", ManifestList::Parse);
    NamingFile(path, [&] { RequireWhole(*list, *version.snapshot); });
    return list;
  });
}

const PartitionSpec& PinnedTable::SpecOf(const ManifestInfo& info) const {
  return NamingFile(info.path, [&]() -> const PartitionSpec& { return metadata->SpecOf(info.spec_id); });
}

std::shared_ptr<const Manifest> PinnedTable::LoadManifest(ObjectStore& store, const ManifestInfo& info,
                                                          ScanCounters& counters) const {
  store.CheckInterrupt();
  const std::string path = Resolve(info.path);
  if (info.is_encrypted) {
    NamingFile(path, [] { Refuse("encryption"); });
  }
  const PartitionSpec& spec = SpecOf(info);
  MessageWriter parse_key;
  parse_key.Number(info.size).Number(info.has_deletes).Number(info.sequence_number).Number(spec.id);
  parse_key.Number(info.snapshot_id.value_or(-1)).Number(info.live_files().value_or(-1));
  for (const PartitionField& field : spec.fields) {
    parse_key.Number(field.id).Number(field.transform).Number(field.type.id).Number(field.type.precision);
  }
  ++counters.manifests_read;
  return store.LoadVersion<Manifest>(path, store.AssumeVersion(path, info.size, metadata->uuid()), parse_key.bytes(),
                                     [&](std::string_view file) {
                                       counters.bytes_read += file.size();
                                       return Manifest::Parse(file, info, spec);
                                     });
}

}  // namespace winnow::iceberg
