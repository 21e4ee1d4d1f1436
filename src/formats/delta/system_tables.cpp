#include "formats/delta/system_tables.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "formats/delta/log/history.hpp"
#include "formats/delta/scan/live_files.hpp"
#include "formats/system_columns.hpp"
#include "prune/judge.hpp"

namespace winnow::delta {
namespace {

using Struct = SystemRows::Struct;
using Columns = std::vector<TableColumn>;
using Count = std::optional<int64_t>;

/// Applies the rule `system_table_pushdown` to rows of which `bounds` knows some columns.
bool RulesOut(const SystemRequest& request, const std::function<ColumnBounds(const ScanColumn&)>& bounds) {
  const FunctionZone zone([&](size_t column) {
    return column < request.columns.size() ? bounds(request.columns[column]) : ColumnBounds{};
  });
  return request.rules.Has(Rule::kSystemTablePushdown) && Judge(request.predicate, zone) == Verdict::kNone;
}

/// The columns have the names of Spark's DESCRIBE HISTORY.
Columns HistoryColumns(const TableMetadata& /*metadata*/) {
  return {FlatColumn("version", TypeId::kInt64),         FlatColumn("timestamp", TypeId::kTimestampTz),
          FlatColumn("userId", TypeId::kText),           FlatColumn("userName", TypeId::kText),
          FlatColumn("operation", TypeId::kText),        MapColumn("operationParameters", TypeId::kText, TypeId::kText),
          FlatColumn("readVersion", TypeId::kInt64),     FlatColumn("isolationLevel", TypeId::kText),
          FlatColumn("isBlindAppend", TypeId::kBoolean), MapColumn("operationMetrics", TypeId::kText, TypeId::kText),
          FlatColumn("userMetadata", TypeId::kText),     FlatColumn("engineInfo", TypeId::kText)};
}

/// A writer may put any JSON in `commitInfo`, so no value is an error.
std::optional<std::string> Show(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.is_text() ? json.Text() : json.Dump());
}

std::optional<std::vector<Struct>> ShowMap(const Json& json) {
  if (!json.is_object()) {
    return std::nullopt;
  }
  std::map<std::string, Cell> by_key;
  for (const auto& [key, value] : json.Members()) {
    by_key[key] = Show(value);
  }
  std::vector<Struct> entries;
  entries.reserve(by_key.size());
  for (const auto& [key, value] : by_key) {
    entries.push_back({key, value});
  }
  return entries;
}

SystemRows ReadHistory(const PinnedTable& table, const SystemRequest& request) {
  const LogListing listing = LogListing::OfAll(request.store, table.folder);
  History history(request.store, listing, table.metadata->metadata_text(), table.segment.version);
  std::vector<int64_t> versions;
  for (auto commit = std::reverse_iterator(listing.commits().upper_bound(table.segment.version));
       commit != listing.commits().rend(); ++commit) {
    const auto bounds = [&](const ScanColumn& column) {
      return column.name == "version" ? ColumnBounds::Exactly(Int128{commit->first}) : ColumnBounds{};
    };
    if (RulesOut(request, bounds)) {
      ++request.counters.By(Rule::kSystemTablePushdown).files;
    } else {
      versions.push_back(commit->first);
    }
  }
  std::vector<Json> infos(versions.size());
  const auto pool = request.store.MakePoolFor(table.folder);
  RunTogether(pool.get(), versions.size(), [&](size_t i) { infos[i] = history.InfoOf(versions[i]); });
  request.counters.manifests_read += versions.size();
  SystemRows rows;
  for (size_t i = 0; i < versions.size(); ++i) {
    const Json& info = infos[i];
    const Json is_blind = info["isBlindAppend"];
    rows.Add(versions[i], MicrosIfInRange(history.TimeOf(versions[i])), Show(info["userId"]), Show(info["userName"]),
             Show(info["operation"]), ShowMap(info["operationParameters"]),
             Count(ParseCount(Show(info["readVersion"]))), Show(info["isolationLevel"]),
             is_blind.is_null() ? Count() : Count(is_blind.is_true()), ShowMap(info["operationMetrics"]),
             Show(info["userMetadata"]), Show(info["engineInfo"]));
  }
  return rows;
}

/// Puts the column `partition` before the others, if the table has partitions.
Columns AfterPartition(const TableMetadata& metadata, Columns others) {
  Columns fields;
  for (const Field* field : metadata.partition_columns()) {
    fields.push_back({.name = field->name, .type = field->type});
  }
  if (!fields.empty()) {
    others.insert(others.begin(), {.name = "partition", .type = StructOf(fields)});
  }
  return others;
}

SystemRows WithoutEmptyPartition(const PinnedTable& table, SystemRows rows) {
  if (table.metadata->partition_columns().empty()) {
    rows.DropColumn(0);
  }
  return rows;
}

/// Calls `visit(file, partition)` with each live file, but for those of partitions that the query rules out.
template <class Visit>
void ForEachFile(const PinnedTable& table, const SystemRequest& request, const Visit& visit) {
  const std::vector<const Field*>& keys = table.metadata->partition_columns();
  const LiveFiles live(request.store, table, [&](const Partition& partition) {
    return !RulesOut(request, [&](const ScanColumn& column) {
      const bool is_key = column.name == "partition" && column.fields.size() == 1;
      const auto key = is_key ? std::ranges::find(keys, column.fields[0], &Field::name) : keys.end();
      return key == keys.end() ? ColumnBounds{} : PartitionValueBounds(**key, partition, request.store);
    });
  });
  request.counters.By(Rule::kSystemTablePushdown).files += live.unwanted_files();
  const FileList* list = nullptr;
  std::unique_ptr<FileList::Reader> reader;
  for (const LiveFiles::WantedRows& manifest : live.manifests()) {
    request.store.CheckInterrupt();
    if (std::exchange(list, manifest.list) != manifest.list) {
      reader = list->NewReader(request.store);
    }
    ++request.counters.manifests_read;
    for (const DataFile& file : live.Read(manifest, *reader)) {
      Struct values(keys.size());
      std::ranges::transform(keys, values.begin(), [&](const Field* key) {
        return ParsePartitionValue(*key, *file.added->partition, request.store);
      });
      visit(*file.added, values);
    }
  }
}

int64_t DeletedRowsOf(const AddedFile& file) {
  return file.deletion_vector ? static_cast<int64_t>(file.deletion_vector->cardinality) : 0;
}

Columns FileColumns(const TableMetadata& metadata) {
  return AfterPartition(
      metadata, {FlatColumn("file_path", TypeId::kText), FlatColumn("record_count", TypeId::kInt64),
                 FlatColumn("deleted_record_count", TypeId::kInt64), FlatColumn("file_size_in_bytes", TypeId::kInt64),
                 FlatColumn("modified_at", TypeId::kTimestampTz), FlatColumn("stats", TypeId::kText)});
}

SystemRows ReadFiles(const PinnedTable& table, const SystemRequest& request) {
  const bool shows_statistics = request.is_used[FileColumns(*table.metadata).size() - 1];
  SystemRows rows;
  ForEachFile(table, request, [&](const AddedFile& file, const Struct& partition) {
    rows.Add(partition, table.Resolve(file.path), Count(file.rows), DeletedRowsOf(file),
             static_cast<int64_t>(file.size), file.modified_millis ? MicrosIfInRange(*file.modified_millis) : Count(),
             shows_statistics && !file.statistics.empty() ? std::optional(file.statistics) : std::nullopt);
  });
  return WithoutEmptyPartition(table, std::move(rows));
}

Columns PartitionColumns(const TableMetadata& metadata) {
  return AfterPartition(
      metadata, {FlatColumn("record_count", TypeId::kInt64), FlatColumn("deleted_record_count", TypeId::kInt64),
                 FlatColumn("file_count", TypeId::kInt64), FlatColumn("total_data_file_size_in_bytes", TypeId::kInt64),
                 FlatColumn("last_updated_at", TypeId::kTimestampTz)});
}

SystemRows ReadPartitions(const PinnedTable& table, const SystemRequest& request) {
  struct Totals {
    std::optional<uint64_t> rows = 0;  ///< Unknown if any file's is.
    uint64_t deleted_rows = 0;
    int64_t files = 0;
    uint64_t bytes = 0;
    std::optional<int64_t> modified_millis = {};
  };
  std::map<Struct, Totals> all;
  ForEachFile(table, request, [&](const AddedFile& file, const Struct& partition) {
    Totals& totals = all[partition];
    totals.rows = totals.rows && file.rows ? std::optional(*totals.rows + *file.rows) : std::nullopt;
    totals.deleted_rows += DeletedRowsOf(file);
    ++totals.files;
    totals.bytes += file.size;
    totals.modified_millis = std::max(totals.modified_millis, file.modified_millis);
  });
  SystemRows rows;
  for (const auto& [partition, totals] : all) {
    rows.Add(partition, Count(totals.rows), static_cast<int64_t>(totals.deleted_rows), totals.files,
             static_cast<int64_t>(totals.bytes),
             totals.modified_millis ? MicrosIfInRange(*totals.modified_millis) : Count());
  }
  return WithoutEmptyPartition(table, std::move(rows));
}

struct SystemTable {
  std::string_view name;
  Columns (*columns)(const TableMetadata& metadata);
  SystemRows (*read)(const PinnedTable& table, const SystemRequest& request);
};

constexpr auto kSystemTables = std::to_array<SystemTable>({
    {.name = "history", .columns = HistoryColumns, .read = ReadHistory},
    {.name = "files", .columns = FileColumns, .read = ReadFiles},
    {.name = "partitions", .columns = PartitionColumns, .read = ReadPartitions},
});

const SystemTable* FindSystemTable(const std::string& name) {
  return std::ranges::find(kSystemTables, FoldName(name), &SystemTable::name);
}

}  // namespace

bool IsSystemTable(const std::string& name) { return FindSystemTable(name) != kSystemTables.end(); }

std::vector<TableColumn> SystemColumns(const PinnedTable& table, const std::string& name) {
  return FindSystemTable(name)->columns(*table.metadata);
}

SystemRows ReadSystemTable(const PinnedTable& table, const std::string& name, const SystemRequest& request) {
  return NamingFile(table.folder, [&] { return FindSystemTable(name)->read(table, request); });
}

}  // namespace winnow::delta
