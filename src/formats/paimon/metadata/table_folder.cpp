#include "formats/paimon/metadata/table_folder.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "formats/paimon/values/text.hpp"

namespace winnow::paimon {
namespace {

constexpr int64_t kNewestSnapshotVersion = 3;

std::optional<int64_t> AsId(std::string_view text) {
  int64_t id = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), id);
  const bool is_id = error == std::errc() && end == text.end() && id >= 0 && id < (int64_t{1} << 62);
  return is_id ? std::optional(id) : std::nullopt;
}

Snapshot::List ListOf(const Json& json, const std::string& key, bool changes_rows = false) {
  return {.name = json[key].Text(), .size = json[key + "Size"].MaybeInteger(), .changes_rows = changes_rows};
}

/// Most snapshots have no index manifest, so damage to its JSON key would go unseen, and bring deleted rows back.
std::optional<std::string> IndexManifestOf(const Json& json) {
  auto name = json["indexManifest"].MaybeText();
  for (const auto& [key, value] : json.Members()) {
    if (!name && value.is_text() && value.Text().starts_with("index-manifest-")) {
      throw FormatError(R"(it has an index manifest under ")" + key + R"(", and not under "indexManifest")");
    }
  }
  return name;
}

}  // namespace

bool IsPlainName(const std::string& name) {
  return name.find_first_of(std::string_view("/\0", 2)) == std::string::npos;
}

Json ReadJson(ObjectStore& store, const std::string& path) {
  return NamingFile(path, [&] { return Json::Parse(store.Read(path)); });
}

Snapshot Snapshot::Parse(const Json& json, const std::string& path) {
  return NamingFile(path, [&] {
    if (const int64_t version = json["version"].MaybeInteger().value_or(1);
        version < 1 || version > kNewestSnapshotVersion) {
      throw FormatError("Winnow doesn't read Paimon snapshots of version " + std::to_string(version));
    }
    const bool has_changelog = !json["changelogManifestList"].is_null();
    const auto all_rows = json["totalRecordCount"].MaybeInteger();
    const auto new_rows = json["deltaRecordCount"].MaybeInteger();
    return Snapshot{
        .id = json["id"].Integer(),
        .schema_id = json["schemaId"].Integer(),
        .time_millis = json["timeMillis"].Integer(),
        .lists = {ListOf(json, "baseManifestList", all_rows && new_rows && all_rows != new_rows),
                  ListOf(json, "deltaManifestList", new_rows.value_or(0) != 0)},
        .changelog_list = has_changelog ? std::optional(ListOf(json, "changelogManifestList")) : std::nullopt,
        .index_manifest = IndexManifestOf(json),
        .rows = all_rows,
        .path = path,
        .json = json};
  });
}

TableFolder::TableFolder(std::string path, std::string branch) : path_(std::move(path)), branch_(std::move(branch)) {
  path_.erase(std::max<size_t>(path_.find_last_not_of('/') + 1, std::min<size_t>(1, path_.size())));
  branch_ = branch_ == "main" ? "" : branch_;
  if (!IsPlainName(branch_)) {
    Fail("it has no branch \"" + branch_ + "\"");
  }
}

void TableFolder::Fail(const std::string& cause) const { throw FileError(FileError::Kind::kUnreadable, path_, cause); }

std::string TableFolder::FolderOf(const std::string& kind) const {
  return (branch_.empty() ? path_ : path_ + "/branch/branch-" + branch_) + "/" + kind;
}

std::string TableFolder::PathOf(const std::string& kind, const std::string& name) const {
  return FolderOf(kind) + "/" + kind + "-" + name;
}

std::vector<std::string> TableFolder::Names(ObjectStore& store, const std::string& kind) const {
  std::vector<std::string> names;
  for (const std::string& name : store.List(FolderOf(kind))) {
    if (name.starts_with(kind + "-")) {
      names.push_back(name.substr(kind.size() + 1));
    }
  }
  std::ranges::sort(names);
  return names;
}

std::vector<int64_t> TableFolder::Ids(ObjectStore& store, const std::string& kind) const {
  std::vector<int64_t> ids;
  for (const std::string& name : Names(store, kind)) {
    if (const auto id = AsId(name)) {
      ids.push_back(*id);
    }
  }
  std::ranges::sort(ids);
  return ids;
}

Schema TableFolder::ReadSchema(ObjectStore& store, int64_t id) const {
  const std::string path = PathOf("schema", id);
  return NamingFile(path, [&] { return Schema::Parse(ReadJson(store, path)); });
}

int64_t TableFolder::LatestSchemaId(ObjectStore& store) const {
  const std::vector<int64_t> ids = Ids(store, "schema");
  if (ids.empty() && branch_.empty()) {
    Fail("it is not a Paimon table: it has no schema file");
  }
  if (ids.empty()) {
    std::string known = "\"main\"";
    for (const std::string& name : TableFolder(path_, "").Names(store, "branch")) {
      known += ", \"" + name + '"';
    }
    Fail("it has no branch \"" + branch_ + "\". Its branches are " + known);
  }
  return ids.back();
}

Snapshot TableFolder::ReadSnapshot(ObjectStore& store, const std::string& kind, const std::string& name) const {
  return Snapshot::Parse(ReadJson(store, PathOf(kind, name)), PathOf(kind, name));
}

/// The file LATEST is written after the snapshot that it names, and so may lag.
std::optional<int64_t> TableFolder::LatestId(ObjectStore& store) const {
  const std::string hint_path = FolderOf("snapshot") + "/LATEST";
  std::optional<int64_t> hint;
  try {
    hint = store.Exists(hint_path) ? AsId(store.Read(hint_path)) : std::nullopt;
  } catch (const FileError&) {
    hint = std::nullopt;  // A writer is replacing it.
  }
  if (hint && !store.Exists(PathOf("snapshot", *hint + 1))) {
    return hint;
  }
  const std::vector<int64_t> ids = Ids(store, "snapshot");
  if (ids.empty() && hint) {
    Fail("its snapshots can't be listed");
  }
  return ids.empty() ? std::nullopt : std::optional(ids.back());
}

Snapshot TableFolder::FindLastSnapshotAt(ObjectStore& store, Moment moment) const {
  const std::vector<int64_t> ids = Ids(store, "snapshot");
  const auto read = [&](int64_t id) { return ReadSnapshot(store, "snapshot", std::to_string(id)); };
  const auto later =
      std::ranges::partition_point(ids, [&](int64_t id) { return read(id).time_millis <= moment.millis; });
  if (later == ids.begin()) {
    const DataType type{.id = TypeId::kTimestampTz, .precision = 3};
    const auto text = [&](int64_t millis) { return CastText(type, Int128{millis} * 1000, store); };
    Fail("it has no snapshot at or before " + text(moment.millis) +
         (ids.empty() ? "" : ". Its first is of " + text(read(ids.front()).time_millis)));
  }
  return read(later == ids.end() ? ids.back() : *later - 1);  // Ids have no gaps, so this shows up a missing file.
}

std::string TableFolder::DescribeVersions(ObjectStore& store) const {
  constexpr size_t kShownTags = 10;
  const std::vector<int64_t> ids = Ids(store, "snapshot");
  std::string text = ids.empty()
                         ? "It has no snapshots"
                         : "Its snapshots are " + std::to_string(ids.front()) + " to " + std::to_string(ids.back());
  const std::vector<std::string> tags = Names(store, "tag");
  for (size_t i = 0; i < std::min(tags.size(), kShownTags); ++i) {
    text += (i == 0 ? ", and its tags are \"" : ", \"") + tags[i] + '"';
  }
  return tags.size() > kShownTags ? text + " and more" : text;
}

std::optional<Snapshot> TableFolder::Find(ObjectStore& store, const TimeTravel& travel) const {
  if (const auto* moment = std::get_if<Moment>(&travel)) {
    return FindLastSnapshotAt(store, *moment);
  }
  std::optional<int64_t> id;
  if (const auto* name = std::get_if<std::string>(&travel)) {
    if (IsPlainName(*name) && store.Exists(PathOf("tag", *name))) {
      return ReadSnapshot(store, "tag", *name);
    }
    if (id = AsId(*name); !id) {
      Fail("it has no tag \"" + *name + "\". " + DescribeVersions(store));
    }
  } else {
    id = std::holds_alternative<int64_t>(travel) ? std::get<int64_t>(travel) : LatestId(store);
  }
  if (id && !std::holds_alternative<std::monostate>(travel) && !store.Exists(PathOf("snapshot", *id))) {
    throw FileError(FileError::Kind::kUnreadable, PathOf("snapshot", *id),
                    "the table has no snapshot " + std::to_string(*id) + ". " + DescribeVersions(store));
  }
  return id ? std::optional(ReadSnapshot(store, "snapshot", std::to_string(*id))) : std::nullopt;
}

}  // namespace winnow::paimon
