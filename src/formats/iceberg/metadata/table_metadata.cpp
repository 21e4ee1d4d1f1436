#include "formats/iceberg/metadata/table_metadata.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <utility>

#include "formats/iceberg/metadata/values.hpp"

namespace winnow::iceberg {
namespace {

constexpr int64_t kNewestFormatVersion = 3;
constexpr int64_t kNoSnapshot = -1;

template <class Integer>
std::optional<Integer> ParseWhole(const std::string& text) {
  Integer number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

void Refuse(const std::string& feature) { throw FormatError("Winnow doesn't read Iceberg tables with " + feature); }

std::optional<uint64_t> Snapshot::Total(std::string_view name) const {
  const Json total = json["summary"][name];
  return total.is_text() ? ParseWhole<uint64_t>(total.Text()) : std::nullopt;
}

TableMetadata TableMetadata::Parse(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr size_t kMemoryPerByte = 4;  // For the text, yyjson's values and our own.
  TableMetadata metadata(Json::Parse(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)));
  metadata.bytes = kMemoryPerByte * text.size();
  return metadata;
}

TableMetadata::TableMetadata(Json json) : json_(std::move(json)) {
  if (!json_["view-uuid"].is_null()) {
    throw FormatError("it is an Iceberg view, which Winnow doesn't read");
  }
  if (const int64_t format = json_["format-version"].Integer(); format < 1 || format > kNewestFormatVersion) {
    Refuse("the format-version " + std::to_string(format));
  }
  uuid_ = json_["table-uuid"].MaybeText().value_or("");
  location_ = json_["location"].Text();
  ParseSchemas();
  ParseSpecs();
  if (const auto mapping = json_["properties"]["schema.name-mapping.default"].MaybeText()) {
    name_mapping_ = ParseNameMapping(Json::Parse(*mapping));
  }
  for (const Json& snapshot : json_["snapshots"].Items()) {
    snapshots_.push_back(
        {.id = snapshot["snapshot-id"].Integer(), .millis = snapshot["timestamp-ms"].Integer(), .json = snapshot});
    Require(snapshot_places_.emplace(snapshots_.back().id, snapshots_.size() - 1).second,
            "two of its snapshots have the same id");
  }
}

void TableMetadata::ParseSchemas() {
  const bool has_list = !json_["schemas"].is_null();
  for (const Json& json : has_list ? json_["schemas"].Items() : std::vector{json_["schema"]}) {
    Schema schema = Schema::Parse(json);
    current_schema_ = schema.id;
    Require(schemas_.emplace(current_schema_, std::move(schema)).second, "two of its schemas have the same id");
  }
  current_schema_ = has_list ? json_["current-schema-id"].Integer() : current_schema_;
}

void TableMetadata::ParseSpecs() {
  const auto find = [&](int64_t id) {
    const FieldPath path = FindField(id);
    return path.empty() ? nullptr : path.back();
  };
  for (const Json& spec : json_["partition-specs"].Items()) {
    specs_.push_back(PartitionSpec::Parse(spec["spec-id"].Integer(), spec["fields"], find));
  }
  if (specs_.empty()) {
    specs_.push_back(PartitionSpec::Parse(0, json_["partition-spec"], find));
  }
}

const Schema& TableMetadata::SchemaOf(int64_t id) const {
  const auto found = schemas_.find(id);
  if (found == schemas_.end()) {
    throw FormatError("the table has no schema " + std::to_string(id));
  }
  Require(!found->second.fields.empty(), "the table has no columns");
  return found->second;
}

const PartitionSpec& TableMetadata::SpecOf(int64_t id) const {
  const auto found = std::ranges::find(specs_, id, &PartitionSpec::id);
  if (found == specs_.end()) {
    throw FormatError("the table has no partition spec " + std::to_string(id));
  }
  return *found;
}

const Snapshot* TableMetadata::FindSnapshot(int64_t id) const {
  const auto found = snapshot_places_.find(id);
  return found == snapshot_places_.end() ? nullptr : &snapshots_[found->second];
}

const Snapshot& TableMetadata::SnapshotOf(int64_t id) const {
  const Snapshot* snapshot = FindSnapshot(id);
  if (snapshot == nullptr) {
    throw FormatError("the table has no snapshot " + std::to_string(id) + ", which may have expired");
  }
  return *snapshot;
}

FieldPath TableMetadata::FindField(int64_t id) const {
  for (const Schema& schema : schemas_ | std::views::values | std::views::reverse) {
    if (FieldPath path = schema.Find(id); !path.empty()) {
      return path;
    }
  }
  return {};
}

bool TableMetadata::HasVersion(const std::string& name) const {
  return name == "main" || !json_["refs"][name].is_null() ||
         FindSnapshot(ParseWhole<int64_t>(name).value_or(kNoSnapshot)) != nullptr;
}

TableVersion TableMetadata::Choose(const TimeTravel& travel, const std::string& branch) const {
  if (!branch.empty() && branch != "main") {
    Require(travel == TimeTravel(), "a branch is read at its newest snapshot, and takes no version or timestamp");
    if (json_["refs"][branch]["type"].MaybeText() != "branch") {
      throw FormatError("the table has no branch \"" + branch + '"');
    }
    return ByName(branch);
  }
  if (const auto* id = std::get_if<int64_t>(&travel)) {
    return AsItWas(*id);
  }
  if (const auto* moment = std::get_if<Moment>(&travel)) {
    return ByTime(*moment);
  }
  const auto* name = std::get_if<std::string>(&travel);
  return ByName(name == nullptr ? "main" : *name);
}

TableVersion TableMetadata::AsItWas(int64_t snapshot_id) const {
  const Snapshot& snapshot = SnapshotOf(snapshot_id);
  return {.snapshot = &snapshot,
          .schema = &SchemaOf(snapshot.json["schema-id"].MaybeInteger().value_or(current_schema_))};
}

/// A branch can still be written to, and so is read under the table's current schema.
TableVersion TableMetadata::ByName(const std::string& name) const {
  const Json ref = json_["refs"][name];
  if (name == "main") {
    const int64_t id = json_["current-snapshot-id"].MaybeInteger().value_or(kNoSnapshot);
    Require(ref.is_null() || ref["snapshot-id"].Integer() == id, "its main branch is not at its current snapshot");
    return {.snapshot = id == kNoSnapshot ? nullptr : &SnapshotOf(id), .schema = &SchemaOf(current_schema_)};
  }
  const auto id = ref.is_null() ? ParseWhole<int64_t>(name) : ref["snapshot-id"].Integer();
  if (!id) {
    throw FormatError("the table has no tag or branch \"" + name + '"');
  }
  return ref["type"].MaybeText() == "branch"
             ? TableVersion{.snapshot = &SnapshotOf(*id), .schema = &SchemaOf(current_schema_)}
             : AsItWas(*id);
}

/// The log says what was current when. The snapshots' own times would miss rollbacks, and count other branches.
TableVersion TableMetadata::ByTime(Moment moment) const {
  std::optional<int64_t> id;
  for (const Json& entry : json_["snapshot-log"].Items()) {
    id = entry["timestamp-ms"].Integer() <= moment.millis ? entry["snapshot-id"].Integer() : id;
  }
  if (!id) {
    throw FormatError("the table has no snapshot from " +
                      ToText({.id = TypeId::kTimestamp}, Int128{moment.millis} * 1000) + " UTC or before");
  }
  return AsItWas(*id);
}

std::string TableMetadata::WithOnly(TableVersion chosen) const {
  std::string text = R"({"current-schema-id":)" + std::to_string(chosen.schema->id);
  for (const char* key : {"format-version", "table-uuid", "location", "schemas", "schema", "partition-specs",
                          "partition-spec", "properties"}) {
    if (!json_[key].is_null()) {
      text.append(",\"").append(key).append("\":").append(json_[key].Dump());
    }
  }
  if (chosen.snapshot != nullptr) {
    text += R"(,"current-snapshot-id":)" + std::to_string(chosen.snapshot->id) + R"(,"snapshots":[)" +
            chosen.snapshot->json.Dump() + ']';
  }
  return text + '}';
}

}  // namespace winnow::iceberg
