#include "formats/iceberg/system_tables.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "formats/iceberg/metadata/table_folder.hpp"
#include "formats/iceberg/metadata/values.hpp"
#include "formats/system_columns.hpp"
#include "prune/judge.hpp"

namespace winnow::iceberg {
namespace {

using Struct = SystemRows::Struct;
using Columns = std::vector<TableColumn>;

constexpr const char* kPartitionColumn = "partition";

/// The column `partition`, which has the fields of all the table's specs. A file has NULL in those that its spec lacks.
class PartitionColumn {
 public:
  explicit PartitionColumn(const TableMetadata& metadata) {
    std::map<int64_t, const PartitionField*> by_id;
    for (const PartitionSpec& spec : metadata.specs()) {
      for (const PartitionField& field : spec.fields) {
        if (field.type.is_ordered()) {
          by_id[field.id] = &field;
        }
      }
    }
    std::set<std::string> names;
    for (const auto& [id, field] : by_id) {
      std::string name = field->name;
      while (!names.insert(FoldName(name)).second) {
        name.append("_").append(std::to_string(id));
      }
      fields_.push_back(field);
      // Spark has no UUIDs.
      shown_.push_back(
          {.name = name, .type = field->type.id == TypeId::kUuid ? ColumnType{.id = TypeId::kText} : field->type});
    }
  }

  /// A table that was never partitioned has no such column.
  bool exists() const { return !fields_.empty(); }
  TableColumn column() const { return {.name = kPartitionColumn, .type = StructOf(shown_)}; }

  Struct ValueOf(const PartitionSpec& spec, const Partition& partition) const {
    Struct values;
    for (size_t i = 0; i < fields_.size(); ++i) {
      const auto place = PlaceIn(spec, i);
      const Cell& value = values.emplace_back(place ? partition.values[*place] : Cell());
      if (value && fields_[i]->type.id == TypeId::kUuid) {
        values.back() = ToText(fields_[i]->type, *value);
      }
    }
    return values;
  }

  /// Returns the bounds of a column of the request, given those of each of a spec's fields by its place.
  ColumnBounds BoundsOf(const ScanColumn& column, const PartitionSpec& spec,
                        const std::function<ColumnBounds(size_t)>& values) const {
    if (column.name == "spec_id") {
      return ColumnBounds::Exactly(Int128{spec.id});
    }
    const bool is_field = column.name == kPartitionColumn && column.fields.size() == 1;
    const auto shown = is_field ? std::ranges::find(shown_, column.fields[0], &TableColumn::name) : shown_.end();
    if (shown == shown_.end() || fields_[shown - shown_.begin()]->type.id == TypeId::kUuid) {
      return {};
    }
    const auto place = PlaceIn(spec, shown - shown_.begin());
    return place ? values(*place) : ColumnBounds::Exactly(std::nullopt);
  }

 private:
  std::optional<size_t> PlaceIn(const PartitionSpec& spec, size_t field) const {
    const auto found = std::ranges::find_if(spec.fields, [&](const PartitionField& own) {
      return own.id == fields_[field]->id && HasSameScalars(own.type, fields_[field]->type);
    });
    return found == spec.fields.end() ? std::nullopt : std::optional<size_t>(found - spec.fields.begin());
  }

  std::vector<const PartitionField*> fields_;
  Columns shown_;
};

/// One reading of a system table.
struct Query {
  const PinnedTable& table;
  const SystemRequest& request;
  ObjectStore& store;
  PartitionColumn partitions;

  std::shared_ptr<const TableMetadata> History() const {
    return table.has_history ? table.metadata : LoadMetadata(store, table.source);
  }

  /// Applies the rule `system_table_pushdown`, and calls `visit` with the live files that are left.
  template <class Visit>
  void ForEachFile(bool judges_spec_id, const Visit& visit) const {
    const auto list = table.LoadList(store);
    for (const ManifestInfo& info : list->manifests) {
      const PartitionSpec& spec = table.SpecOf(info);
      const auto rules_out = [&](const std::function<ColumnBounds(size_t)>& values) {
        const FunctionZone zone([&](size_t column) {
          const bool is_known =
              column < request.columns.size() && (judges_spec_id || request.columns[column].name != "spec_id");
          return is_known ? partitions.BoundsOf(request.columns[column], spec, values) : ColumnBounds{};
        });
        return request.rules.Has(Rule::kSystemTablePushdown) && Judge(request.predicate, zone) == Verdict::kNone;
      };
      if (rules_out([&](size_t place) { return info.PartitionBounds(spec, place); })) {
        request.counters.By(Rule::kSystemTablePushdown).files += info.live_files().value_or(0);
        continue;
      }
      const auto manifest = table.LoadManifest(store, info, request.counters);
      for (const auto& file : manifest->files) {
        if (rules_out([&](size_t place) { return file->partition->Bounds(spec, place); })) {
          ++request.counters.By(Rule::kSystemTablePushdown).files;
        } else {
          visit(*file, partitions.ValueOf(spec, *file->partition));
        }
      }
    }
  }
};

Columns SnapshotColumns(const PartitionColumn& /*partitions*/) {
  return {FlatColumn("committed_at", TypeId::kTimestampTz), FlatColumn("snapshot_id", TypeId::kInt64),
          FlatColumn("parent_id", TypeId::kInt64),          FlatColumn("operation", TypeId::kText),
          FlatColumn("manifest_list", TypeId::kText),       MapColumn("summary", TypeId::kText, TypeId::kText)};
}

SystemRows ReadSnapshots(const Query& query) {
  SystemRows rows;
  const auto history = query.History();
  for (const Snapshot& snapshot : history->snapshots()) {
    std::map<std::string, std::string> summary;
    for (const auto& [key, value] : snapshot.json["summary"].Members()) {
      summary[key] = value.is_text() ? value.Text() : value.Dump();
    }
    summary.erase("operation");
    std::vector<Struct> entries;
    entries.reserve(summary.size());
    for (const auto& [key, value] : summary) {
      entries.push_back({key, value});
    }
    rows.Add(MicrosIfInRange(snapshot.millis), snapshot.id, snapshot.json["parent-snapshot-id"].MaybeInteger(),
             snapshot.json["summary"]["operation"].MaybeText(), snapshot.json["manifest-list"].MaybeText(), entries);
  }
  return rows;
}

Columns ManifestColumns(const PartitionColumn& /*partitions*/) {
  return {
      FlatColumn("content", TypeId::kInt32),
      FlatColumn("path", TypeId::kText),
      FlatColumn("length", TypeId::kInt64),
      FlatColumn("partition_spec_id", TypeId::kInt32),
      FlatColumn("added_snapshot_id", TypeId::kInt64),
      FlatColumn("added_data_files_count", TypeId::kInt32),
      FlatColumn("existing_data_files_count", TypeId::kInt32),
      FlatColumn("deleted_data_files_count", TypeId::kInt32),
      FlatColumn("added_delete_files_count", TypeId::kInt32),
      FlatColumn("existing_delete_files_count", TypeId::kInt32),
      FlatColumn("deleted_delete_files_count", TypeId::kInt32),
      ListColumn("partition_summaries",
                 StructOf({FlatColumn("contains_null", TypeId::kBoolean), FlatColumn("contains_nan", TypeId::kBoolean),
                           FlatColumn("lower_bound", TypeId::kText), FlatColumn("upper_bound", TypeId::kText)}))};
}

std::vector<Struct> ShowSummaries(const ManifestInfo& info, const PartitionSpec& spec) {
  std::vector<Struct> shown;
  for (size_t place = 0; place < std::min(info.partitions.size(), spec.fields.size()); ++place) {
    const PartitionSummary& summary = info.partitions[place];
    const auto show = [&](const std::optional<std::string>& bytes) {
      const Cell value = bytes ? DecodeValue(spec.fields[place].type, *bytes) : Cell();
      return value ? Cell(spec.fields[place].Show(*value)) : Cell();
    };
    shown.push_back({static_cast<Int128>(summary.has_null),
                     summary.has_nan ? Cell(static_cast<Int128>(*summary.has_nan)) : Cell(), show(summary.lower),
                     show(summary.upper)});
  }
  return shown;
}

SystemRows ReadManifests(const Query& query) {
  SystemRows rows;
  const auto list = query.table.LoadList(query.store);
  for (const ManifestInfo& info : list->manifests) {
    const auto of_data = [&](std::optional<int64_t> count) { return info.has_deletes ? 0 : count; };
    const auto of_deletes = [&](std::optional<int64_t> count) { return info.has_deletes ? count : 0; };
    rows.Add(static_cast<int64_t>(info.has_deletes), info.path, static_cast<int64_t>(info.size), info.spec_id,
             info.snapshot_id, of_data(info.added_files), of_data(info.existing_files), of_data(info.deleted_files),
             of_deletes(info.added_files), of_deletes(info.existing_files), of_deletes(info.deleted_files),
             ShowSummaries(info, query.table.SpecOf(info)));
  }
  return rows;
}

Columns FileColumns(const PartitionColumn& partitions) {
  Columns columns{FlatColumn("content", TypeId::kInt32),
                  FlatColumn("file_path", TypeId::kText),
                  FlatColumn("file_format", TypeId::kText),
                  FlatColumn("spec_id", TypeId::kInt32),
                  partitions.column(),
                  FlatColumn("record_count", TypeId::kInt64),
                  FlatColumn("file_size_in_bytes", TypeId::kInt64),
                  MapColumn("null_value_counts", TypeId::kInt32, TypeId::kInt64),
                  MapColumn("nan_value_counts", TypeId::kInt32, TypeId::kInt64),
                  MapColumn("lower_bounds", TypeId::kInt32, TypeId::kBinary),
                  MapColumn("upper_bounds", TypeId::kInt32, TypeId::kBinary),
                  ListColumn("equality_ids", {.id = TypeId::kInt32}),
                  FlatColumn("sort_order_id", TypeId::kInt32),
                  FlatColumn("referenced_data_file", TypeId::kText),
                  FlatColumn("content_offset", TypeId::kInt64),
                  FlatColumn("content_size_in_bytes", TypeId::kInt64)};
  std::erase_if(columns,
                [&](const TableColumn& column) { return column.name == kPartitionColumn && !partitions.exists(); });
  return columns;
}

/// Returns the four maps of `$files`, in their order. They are large, so those that the query doesn't use stay empty.
std::array<std::vector<Struct>, 4> ShowMetrics(const Metrics& metrics, const Query& query) {
  constexpr size_t kFirstMap = 6;
  const auto count = [](int64_t number) { return number == Metrics::kAbsent ? Cell() : Cell(Int128{number}); };
  const auto bytes = [](std::optional<std::string_view> view) { return view ? Cell(std::string(*view)) : Cell(); };
  std::array<std::vector<Struct>, 4> maps;
  for (const Metrics::Column& column : metrics.columns()) {
    const std::array values{count(column.nulls), count(column.nans), bytes(metrics.Lower(column)),
                            bytes(metrics.Upper(column))};
    for (size_t i = 0; i < maps.size(); ++i) {
      if (values[i] && query.request.is_used[kFirstMap + static_cast<size_t>(query.partitions.exists()) + i]) {
        maps[i].push_back({Int128{column.id}, values[i]});
      }
    }
  }
  return maps;
}

SystemRows ReadFiles(const Query& query) {
  constexpr size_t kPlaceOfPartition = 4;
  SystemRows rows;
  query.ForEachFile(/*judges_spec_id=*/true, [&](const ContentFile& file, const Struct& partition) {
    std::string format = file.format;
    std::ranges::for_each(format, [](char& c) { c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; });
    const auto maps = ShowMetrics(file.metrics, query);
    const auto of_vector = [&](uint64_t ByteRange::* part) {
      return file.vector ? std::optional(static_cast<int64_t>((*file.vector).*part)) : std::nullopt;
    };
    rows.Add(static_cast<int64_t>(file.content), file.path, format, file.partition->spec_id, partition,
             static_cast<int64_t>(file.rows), static_cast<int64_t>(file.size), maps[0], maps[1], maps[2], maps[3],
             file.equality_ids.empty() ? std::nullopt : std::optional(file.equality_ids), file.sort_order_id,
             file.referenced_file, of_vector(&ByteRange::offset), of_vector(&ByteRange::size));
  });
  if (!query.partitions.exists()) {
    rows.DropColumn(kPlaceOfPartition);
  }
  return rows;
}

Columns PartitionColumns(const PartitionColumn& partitions) {
  Columns columns{partitions.column(),
                  FlatColumn("spec_id", TypeId::kInt32),
                  FlatColumn("record_count", TypeId::kInt64),
                  FlatColumn("file_count", TypeId::kInt32),
                  FlatColumn("total_data_file_size_in_bytes", TypeId::kInt64),
                  FlatColumn("position_delete_record_count", TypeId::kInt64),
                  FlatColumn("position_delete_file_count", TypeId::kInt32),
                  FlatColumn("equality_delete_record_count", TypeId::kInt64),
                  FlatColumn("equality_delete_file_count", TypeId::kInt32),
                  FlatColumn("last_updated_at", TypeId::kTimestampTz),
                  FlatColumn("last_updated_snapshot_id", TypeId::kInt64)};
  columns.erase(columns.begin(), columns.begin() + (partitions.exists() ? 0 : 2));
  return columns;
}

SystemRows ReadPartitions(const Query& query) {
  struct Totals {
    std::array<uint64_t, 3> rows{};  ///< By the files' content.
    std::array<int64_t, 3> files{};
    uint64_t bytes = 0;
    int64_t spec_id = 0;
    const Snapshot* newest = nullptr;
  };
  const auto history = query.History();
  // As in Java, specs with the same values share a row, unless one of them has more fields.
  std::map<std::pair<Struct, size_t>, Totals> all;
  query.ForEachFile(/*judges_spec_id=*/false, [&](const ContentFile& file, const Struct& partition) {
    Totals& totals = all[{partition, file.partition->values.size()}];
    const auto content = static_cast<size_t>(file.content);
    totals.rows[content] += file.rows;
    ++totals.files[content];
    totals.bytes += file.content == ContentFile::Content::kData ? file.size : 0;
    const Snapshot* snapshot = file.snapshot_id ? history->FindSnapshot(*file.snapshot_id) : nullptr;
    if (totals.newest == nullptr || (snapshot != nullptr && snapshot->millis > totals.newest->millis)) {
      totals.newest = snapshot;
      totals.spec_id = file.partition->spec_id;
    }
  });
  SystemRows rows;
  for (const auto& [key, totals] : all) {
    const auto rows_of = [&](size_t content) { return static_cast<int64_t>(totals.rows[content]); };
    const Snapshot* newest = totals.newest;
    rows.Add(key.first, totals.spec_id, rows_of(0), totals.files[0], static_cast<int64_t>(totals.bytes), rows_of(1),
             totals.files[1], rows_of(2), totals.files[2],
             newest == nullptr ? std::nullopt : MicrosIfInRange(newest->millis),
             newest == nullptr ? std::nullopt : std::optional(newest->id));
  }
  if (!query.partitions.exists()) {
    rows.DropColumn(1);
    rows.DropColumn(0);
  }
  return rows;
}

struct SystemTable {
  std::string_view name;
  Columns (*columns)(const PartitionColumn& partitions);
  SystemRows (*read)(const Query& query);
};

constexpr auto kSystemTables = std::to_array<SystemTable>({
    {.name = "snapshots", .columns = SnapshotColumns, .read = ReadSnapshots},
    {.name = "manifests", .columns = ManifestColumns, .read = ReadManifests},
    {.name = "files", .columns = FileColumns, .read = ReadFiles},
    {.name = "partitions", .columns = PartitionColumns, .read = ReadPartitions},
});

const SystemTable* FindSystemTable(const std::string& name) {
  return std::ranges::find(kSystemTables, FoldName(name), &SystemTable::name);
}

}  // namespace

bool IsSystemTable(const std::string& name) { return FindSystemTable(name) != kSystemTables.end(); }

std::vector<TableColumn> SystemColumns(const PinnedTable& table, const std::string& name) {
  return FindSystemTable(name)->columns(PartitionColumn(*table.metadata));
}

SystemRows ReadSystemTable(const PinnedTable& table, const std::string& name, const SystemRequest& request) {
  const TableStore store(table, request.store);
  const Query query{
      .table = table, .request = request, .store = store.get(), .partitions = PartitionColumn(*table.metadata)};
  return NamingFile(table.source, [&] { return FindSystemTable(name)->read(query); });
}

}  // namespace winnow::iceberg
