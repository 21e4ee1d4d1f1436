// The system tables that are made from a snapshot's entries: $partitions, $buckets and $files.

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "paimon/cast.hpp"
#include "paimon/listed_partitions.hpp"
#include "paimon/partition_text.hpp"
#include "paimon/system_tables.hpp"
#include "paimon/text.hpp"
#include "prune/judge.hpp"

namespace winnow::paimon {
namespace {

using Form = PartitionText::Form;

Listing ListFor(const SystemQuery& query, const PartitionText& text, const ValueSet& buckets) {
  EntryFilter filter;
  filter.may_match = [predicate = text.Matching(query.Wanted("partition"))](KeyBounds bounds) {
    return Judge(predicate, KeyZone(bounds)) != Verdict::kNone;
  };
  filter.buckets = buckets;
  filter.levels = query.Wanted("level");
  return {query.store, query.table, std::move(filter), query.rules, query.counters};
}

/// Of some entries, with those that delete a file taken off.
struct Totals {
  const Partition* partition = nullptr;
  int64_t rows = 0;
  int64_t bytes = 0;
  int64_t files = 0;
  std::optional<int64_t> last_created;
  int64_t total_buckets = 0;

  void Add(const Partition& of, const FileEntry& entry) {
    const int64_t sign = entry.is_added ? 1 : -1;
    partition = &of;
    rows += sign * entry.rows;
    bytes += sign * entry.size;
    files += sign;
    last_created = std::max(last_created, entry.created);
    total_buckets = entry.total_buckets;
  }
};

SystemRows PartitionsOfManifests(const SystemQuery& query, const PartitionText& text) {
  const ValueSet buckets = query.table.VisibleBuckets();
  const Listing listing = ListFor(query, text, buckets);
  std::unordered_map<std::string_view, size_t> places(listing.partitions().size());
  std::vector<Totals> all;
  for (const Partition* partition : listing.partitions()) {
    const size_t place = places.try_emplace(partition->row, all.size()).first->second;
    all.resize(std::max(all.size(), place + 1));
    for (const FileEntry& entry : partition->entries) {
      if (buckets.Contains(Int128{entry.bucket})) {
        all[place].Add(*partition, entry);
      }
    }
  }
  SystemRows rows;
  for (const Totals& totals : all) {
    if (totals.files > 0) {
      rows.push_back({text.Of(totals.partition->values),
                      NumberCell(totals.rows),
                      NumberCell(totals.bytes),
                      NumberCell(totals.files),
                      TimeCell(totals.last_created),
                      {},
                      {},
                      {},
                      {},
                      NumberCell(totals.total_buckets),
                      NumberCell(0),
                      NumberCell(0)});
    }
  }
  return rows;
}

/// Sets the last column. It is NULL where an old writer didn't record the size of a vector.
void CountDeletedRows(const SystemQuery& query, const PartitionText& text, SystemRows& rows) {
  const auto index = query.table.LoadIndex(query.store);
  if (!index) {
    return;
  }
  std::map<Cell, std::optional<int64_t>> counts;
  for (const auto& [row, vectors] : index->vectors) {
    auto& count = counts.try_emplace(text.Of(BinaryRow(row).All(query.table.schema.partition_keys)), 0).first->second;
    for (const auto& [_, vector] : vectors) {
      count = count && vector.cardinality ? std::optional(*count + *vector.cardinality) : std::nullopt;
    }
  }
  for (std::vector<Cell>& row : rows) {
    if (const auto count = counts.find(row.front()); count != counts.end()) {
      row.back() = NumberCell(count->second);
    }
  }
}

Cell KeyText(const std::string& row, const Schema& own) {
  if (BinaryRow(row).size() == 0) {
    return std::nullopt;
  }
  const std::vector<Datum> values = BinaryRow(row).All(own.keys);
  std::string text;
  for (size_t i = 0; i < values.size(); ++i) {
    text += (i == 0 ? "[" : ", ") + JavaText(own.keys[i].type, values[i]);
  }
  return text + "]";
}

/// A file's NULL counts, lower bounds and upper bounds under the current schema, each as `{column=value, ...}`.
std::array<std::string, 3> StatsTexts(const FileEntry& entry, const Schema& own, const std::vector<DataField>& by_name,
                                      TimeZone& zone) {
  std::array<std::string, 3> texts;
  for (const DataField& now : by_name) {
    const DataField* then = FindById(own.fields, now.id);
    const auto place = then == nullptr ? std::nullopt : entry.StatsPlace(own, *then);
    const auto bound = [&](const std::string& bytes) {
      const BinaryRow row(bytes);
      const bool is_known = place && *place < row.size();
      return JavaText(now.type, is_known ? Cast(row.At(*place, then->type), then->type, now.type, zone) : Datum());
    };
    std::optional<int64_t> nulls = place ? entry.value_stats.NullCount(*place) : std::nullopt;
    nulls = then == nullptr ? entry.rows : nulls;
    const std::array values{nulls ? std::to_string(*nulls) : "null", bound(entry.value_stats.min),
                            bound(entry.value_stats.max)};
    for (size_t i = 0; i < texts.size(); ++i) {
      texts[i].append(texts[i].empty() ? "{" : ", ").append(now.name).append("=").append(values[i]);
    }
  }
  std::ranges::for_each(texts, [](std::string& text) { text += '}'; });
  return texts;
}

Cell NamesCell(const std::optional<std::vector<std::string>>& names) {
  std::string joined;
  for (const std::string& name : names.value_or(std::vector<std::string>())) {
    joined.append(name).push_back('\0');
  }
  return names ? Cell(joined) : Cell();
}

}  // namespace

SystemRows ReadPartitions(const SystemQuery& query) {
  const PartitionText text(query.table.schema, Form::kPath, query.store);
  auto listed = ListedPartitions(query, text);
  SystemRows rows = listed ? std::move(*listed) : PartitionsOfManifests(query, text);
  if (query.Uses("deleted_record_count")) {
    CountDeletedRows(query, text, rows);
  }
  std::ranges::stable_sort(rows, [](const auto& a, const auto& b) { return a.front() < b.front(); });
  return rows;
}

SystemRows ReadBuckets(const SystemQuery& query) {
  const PartitionText text(query.table.schema, Form::kBraces, query.store);
  const ValueSet wanted = query.Wanted("bucket");
  const Listing listing = ListFor(query, text, wanted);
  std::map<std::tuple<std::string, int64_t, std::string_view>, Totals> buckets;
  for (const Partition* partition : listing.partitions()) {
    const std::string name = text.Of(partition->values);
    for (const FileEntry& entry : partition->entries) {
      if (wanted.Contains(Int128{entry.bucket})) {
        buckets[{name, entry.bucket, partition->row}].Add(*partition, entry);
      }
    }
  }
  SystemRows rows;
  for (const auto& [bucket, totals] : buckets) {
    if (totals.files > 0) {
      rows.push_back({std::get<0>(bucket), NumberCell(std::get<1>(bucket)), NumberCell(totals.rows),
                      NumberCell(totals.bytes), NumberCell(totals.files), TimeCell(totals.last_created)});
    }
  }
  return rows;
}

SystemRows ReadFiles(const SystemQuery& query) {
  const PinnedTable& table = query.table;
  const PartitionText text(table.schema, Form::kBraces, query.store);
  const Listing listing = ListFor(query, text, query.Wanted("bucket").Intersection(table.VisibleBuckets()));
  const bool uses_stats =
      query.Uses("null_value_counts") || query.Uses("min_value_stats") || query.Uses("max_value_stats");
  std::vector<DataField> by_name = table.schema.fields;
  std::ranges::sort(by_name, {}, &DataField::name);
  std::map<int64_t, Schema> schemas;
  SystemRows rows;
  for (const auto& [partition, entry] : listing.LiveFiles()) {
    query.store.CheckInterrupt();
    if (!schemas.contains(entry->schema_id)) {
      schemas.emplace(entry->schema_id, table.folder.ReadSchema(query.store, entry->schema_id));
    }
    const Schema& own = schemas.at(entry->schema_id);
    const std::string folder =
        PinnedTable::BucketFolder(table.PartitionFolder(partition->values, query.store), entry->bucket);
    const auto stats = uses_stats ? StatsTexts(*entry, own, by_name, query.store) : std::array<std::string, 3>();
    const Cell source = entry->source ? Cell(std::string(entry->source == 0 ? "APPEND" : "COMPACT")) : Cell();
    rows.push_back({text.Of(partition->values),
                    NumberCell(entry->bucket),
                    entry->external_path.value_or(folder + entry->name),
                    entry->name.substr(entry->name.rfind('.') + 1),
                    NumberCell(entry->schema_id),
                    NumberCell(entry->level),
                    NumberCell(entry->rows),
                    NumberCell(entry->size),
                    KeyText(entry->min_key, own),
                    KeyText(entry->max_key, own),
                    stats[0],
                    stats[1],
                    stats[2],
                    NumberCell(entry->min_sequence),
                    NumberCell(entry->max_sequence),
                    TimeCell(entry->created),
                    NumberCell(entry->retracting_rows),
                    source,
                    NumberCell(entry->first_row_id),
                    NamesCell(entry->written_columns)});
  }
  return rows;
}

}  // namespace winnow::paimon
