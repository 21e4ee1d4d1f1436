#include "formats/paimon/system/system_tables.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "formats/paimon/system/partition_text.hpp"
#include "formats/paimon/values/text.hpp"

namespace winnow::paimon {
namespace {

size_t PlaceOf(const SystemTable& table, std::string_view column) {
  return std::ranges::find(table.columns, column, &SystemTable::Column::name) - table.columns.begin();
}

SystemRows ReadManifests(const SystemQuery& query) {
  const PinnedTable& table = query.table;
  table.RequireReadable(Depth::kFiles);
  if (!table.snapshot) {
    return {};
  }
  std::vector<Snapshot::List> lists = table.snapshot->lists;
  if (table.snapshot->changelog_list) {
    lists.push_back(*table.snapshot->changelog_list);
  }
  const PartitionText text(table.schema, PartitionText::Form::kBraces, query.store);
  const ValueSet schema_ids = query.Wanted("schema_id");
  SystemRows rows;
  for (const Snapshot::List& name : lists) {
    const auto list = table.LoadList(query.store, name);
    const auto text_of = [&](const std::string& row) {
      return NamingFile(table.folder.ManifestPath(name.name),
                        [&] { return text.Of(BinaryRow(row).All(table.schema.partition_keys)); });
    };
    for (const ManifestInfo& info : list->manifests) {
      if (schema_ids.Contains(Int128{info.schema_id})) {
        rows.Add(info.name, info.size, info.added_files, info.deleted_files, info.schema_id,
                 text_of(info.partitions.min), text_of(info.partitions.max), info.min_row_id, info.max_row_id);
      } else {
        ++query.counters.By(Rule::kSystemTablePushdown).rows;
      }
    }
  }
  return rows;
}

/// Visits the JSON files of one kind. Their names are the table's first column, so a filter on that spares opening
/// some.
template <class Name, class Visit>
void ReadEach(const SystemQuery& query, const std::string& kind, const std::vector<Name>& names, const Visit& visit) {
  query.table.RequireReadable(Depth::kHistory);
  const ValueSet wanted = query.Wanted(query.system.columns[0].name);
  query.counters.files_total = names.size();
  for (const Name& name : names) {
    query.store.CheckInterrupt();
    if (!wanted.Contains(Scalar(name))) {
      ++query.counters.By(Rule::kSystemTablePushdown).files;
      continue;
    }
    ++query.counters.files_opened;
    const std::string path = query.table.folder.PathOf(kind, name);
    NamingFile(path, [&] { visit(name, ReadJson(query.store, path)); });
  }
}

SystemRows ReadSnapshots(const SystemQuery& query) {
  std::vector<int64_t> ids = query.table.folder.Ids(query.store, "snapshot");
  if (const auto gap = std::ranges::adjacent_find(ids, [](int64_t a, int64_t b) { return b > a + 1; });
      gap != ids.end()) {
    ids.insert(gap + 1, *gap + 1);  // Ids have no gaps, so this shows up a missing file.
  }
  SystemRows rows;
  ReadEach(query, "snapshot", ids, [&](int64_t id, const Json& json) {
    const auto number = [&](const char* key) { return json[key].MaybeInteger(); };
    const auto text = [&](const char* key) { return json[key].MaybeText(); };
    rows.Add(id, json["schemaId"].Integer(), text("commitUser"), number("commitIdentifier"), text("commitKind"),
             ShownTime(json["timeMillis"].Integer(), &query.store), text("baseManifestList"), text("deltaManifestList"),
             text("changelogManifestList"), number("totalRecordCount"), number("deltaRecordCount"),
             number("changelogRecordCount"), number("watermark"), number("nextRowId"), text("operation"));
  });
  return rows;
}

SystemRows ReadConsumers(const SystemQuery& query) {
  SystemRows rows;
  ReadEach(query, "consumer", query.table.folder.Names(query.store, "consumer"),
           [&](const std::string& name, const Json& json) { rows.Add(name, json["nextSnapshot"].Integer()); });
  return rows;
}

/// Returns microseconds from a list of a year, a month, a day, an hour, a minute, and perhaps seconds and nanoseconds.
std::optional<int64_t> TimeOfParts(const Json& json) {
  std::vector<int> parts;
  for (const Json& part : json.Items()) {
    parts.push_back(static_cast<int>(part.Integer()));
  }
  if (parts.empty()) {
    return std::nullopt;
  }
  parts.resize(7);
  const auto date = std::chrono::year(parts[0]) / parts[1] / parts[2];
  Require(date.ok(), "its \"tagCreateTime\" is not a date");
  const Int128 days = std::chrono::sys_days(date).time_since_epoch().count();
  return static_cast<int64_t>((((days * 24 + parts[3]) * 60 + parts[4]) * 60 + parts[5]) * 1'000'000 + parts[6] / 1000);
}

/// Prints a duration as Java does: `PT24H`, `PT1M0.5S`.
std::string DurationText(double seconds) {
  Require(seconds >= 0 && seconds < 1e15, "its \"tagTimeRetained\" is out of range");
  const auto whole = static_cast<int64_t>(seconds);
  const int64_t nanos = whole % 60 * 1'000'000'000 + std::llround((seconds - std::floor(seconds)) * 1e6) * 1000;
  std::string text = "PT";
  text += whole >= 3600 ? std::to_string(whole / 3600) + "H" : "";
  text += whole / 60 % 60 > 0 ? std::to_string(whole / 60 % 60) + "M" : "";
  if (nanos > 0 || whole == 0) {
    std::string rest = JavaText({.id = TypeId::kDecimal, .scale = 9}, Int128{nanos});
    rest.erase(rest.find_last_not_of('0') + 1);
    text += rest.substr(0, rest.find_last_not_of('.') + 1) + "S";
  }
  return text;
}

SystemRows ReadTags(const SystemQuery& query) {
  SystemRows rows;
  ReadEach(query, "tag", query.table.folder.Names(query.store, "tag"), [&](const std::string& name, const Json& json) {
    const Json retained = json["tagTimeRetained"];
    rows.Add(name, json["id"].Integer(), json["schemaId"].Integer(),
             ShownTime(json["timeMillis"].Integer(), &query.store), json["totalRecordCount"].MaybeInteger(),
             TimeOfParts(json["tagCreateTime"]),
             retained.is_null() ? std::nullopt : std::optional(DurationText(retained.Number())));
  });
  return rows;
}

SystemRows ReadSchemas(const SystemQuery& query) {
  SystemRows rows;
  ReadEach(query, "schema", query.table.folder.Ids(query.store, "schema"), [&](int64_t id, const Json& json) {
    rows.Add(id, json["fields"].Dump(), json["partitionKeys"].Dump(), json["primaryKeys"].Dump(),
             json["options"].Dump(), json["comment"].MaybeText(),
             ShownTime(json["timeMillis"].MaybeInteger().value_or(0), &query.store));
  });
  return rows;
}

SystemRows ReadOptions(const SystemQuery& query) {
  const TableFolder& folder = query.table.folder;
  SystemRows rows;
  for (const auto& [key, value] : folder.ReadSchema(query.store, folder.LatestSchemaId(query.store)).options) {
    rows.Add(key, value);
  }
  return rows;
}

/// Java gives the time of a branch's folder. An object store has none, so this takes that of its first schema.
SystemRows ReadBranches(const SystemQuery& query) {
  SystemRows rows;
  for (const std::string& name : TableFolder(query.table.folder.path(), "").Names(query.store, "branch")) {
    const TableFolder branch(query.table.folder.path(), name);
    if (const std::vector<int64_t> ids = branch.Ids(query.store, "schema"); !ids.empty()) {
      rows.Add(name, ShownTime(query.store.ModifiedMillis(branch.PathOf("schema", ids.front())), &query.store));
    }
  }
  return rows;
}

const std::vector<SystemTable>& SystemTables() {
  constexpr TypeId kText = TypeId::kText;
  constexpr TypeId kInt = TypeId::kInt32;
  constexpr TypeId kLong = TypeId::kInt64;
  constexpr TypeId kTime = TypeId::kTimestamp;
  // NOLINTBEGIN(modernize-use-designated-initializers): a table
  // clang-format off
  static const std::vector<SystemTable> tables = {
      {"partitions",
       {{"partition", kText}, {"record_count", kLong}, {"file_size_in_bytes", kLong}, {"file_count", kLong},
        {"last_update_time", kTime}, {"created_at", kTime}, {"created_by", kText}, {"updated_by", kText},
        {"options", kText}, {"total_buckets", kInt}, {"done", TypeId::kBoolean}, {"deleted_record_count", kLong}},
       ReadPartitions},
      {"buckets",
       {{"partition", kText}, {"bucket", kInt}, {"record_count", kLong}, {"file_size_in_bytes", kLong},
        {"file_count", kLong}, {"last_update_time", kTime}},
       ReadBuckets},
      {"files",
       {{"partition", kText}, {"bucket", kInt}, {"file_path", kText}, {"file_format", kText}, {"schema_id", kLong},
        {"level", kInt}, {"record_count", kLong}, {"file_size_in_bytes", kLong}, {"min_key", kText}, {"max_key", kText},
        {"null_value_counts", kText}, {"min_value_stats", kText}, {"max_value_stats", kText},
        {"min_sequence_number", kLong}, {"max_sequence_number", kLong}, {"creation_time", kTime},
        {"deleteRowCount", kLong}, {"file_source", kText}, {"first_row_id", kLong}, {"write_cols", TypeId::kList}},
       ReadFiles},
      {"manifests",
       {{"file_name", kText}, {"file_size", kLong}, {"num_added_files", kLong}, {"num_deleted_files", kLong},
        {"schema_id", kLong}, {"min_partition_stats", kText}, {"max_partition_stats", kText}, {"min_row_id", kLong},
        {"max_row_id", kLong}},
       ReadManifests},
      {"snapshots",
       {{"snapshot_id", kLong}, {"schema_id", kLong}, {"commit_user", kText}, {"commit_identifier", kLong},
        {"commit_kind", kText}, {"commit_time", kTime}, {"base_manifest_list", kText}, {"delta_manifest_list", kText},
        {"changelog_manifest_list", kText}, {"total_record_count", kLong}, {"delta_record_count", kLong},
        {"changelog_record_count", kLong}, {"watermark", kLong}, {"next_row_id", kLong}, {"operation", kText}},
       ReadSnapshots},
      {"consumers", {{"consumer_id", kText}, {"next_snapshot_id", kLong}}, ReadConsumers},
      {"tags",
       {{"tag_name", kText}, {"snapshot_id", kLong}, {"schema_id", kLong}, {"commit_time", kTime},
        {"record_count", kLong}, {"create_time", kTime}, {"time_retained", kText}},
       ReadTags},
      {"schemas",
       {{"schema_id", kLong}, {"fields", kText}, {"partition_keys", kText}, {"primary_keys", kText}, {"options", kText},
        {"comment", kText}, {"update_time", kTime}},
       ReadSchemas},
      {"options", {{"key", kText}, {"value", kText}}, ReadOptions},
      {"branches", {{"branch_name", kText}, {"create_time", kTime}}, ReadBranches},
  };
  // clang-format on
  // NOLINTEND(modernize-use-designated-initializers)
  return tables;
}

}  // namespace

ValueSet SystemQuery::Wanted(std::string_view column) const {
  return rules.Has(Rule::kSystemTablePushdown) ? predicate.ImpliedFor(PlaceOf(system, column)).values
                                               : ValueSet::Everything();
}

bool SystemQuery::Uses(std::string_view column) const { return is_used[PlaceOf(system, column)]; }

const SystemTable* FindSystemTable(const std::string& name) {
  const auto found = std::ranges::find(SystemTables(), FoldName(name), &SystemTable::name);
  return found == SystemTables().end() ? nullptr : &*found;
}

std::optional<int64_t> ShownTime(std::optional<int64_t> millis, TimeZone* zone) {
  constexpr int64_t kLatest = int64_t{1} << 52;
  if (!millis || *millis > kLatest || *millis < -kLatest) {
    return std::nullopt;
  }
  return zone == nullptr ? *millis * 1000 : zone->ToLocal(*millis * 1000);
}

}  // namespace winnow::paimon
