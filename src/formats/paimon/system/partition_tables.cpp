// The system tables that are made from a snapshot's entries: $partitions, $buckets and $files.

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "formats/paimon/system/listed_partitions.hpp"
#include "formats/paimon/system/partition_text.hpp"
#include "formats/paimon/system/system_tables.hpp"
#include "formats/paimon/values/cast.hpp"
#include "formats/paimon/values/text.hpp"
#include "prune/judge.hpp"

namespace winnow::paimon {
namespace {

using Form = PartitionText::Form;

Listing ReadMatchingManifests(const SystemQuery& query, const PartitionText& text, const ValueSet& buckets) {
  EntryFilter filter;
  filter.judge = [predicate = text.Matching(query.Wanted("partition"))](KeyBounds bounds) {
    return Judge(predicate, KeyZone(bounds));
  };
  filter.buckets = buckets;
  filter.levels = query.Wanted("level");
  Listing listing(query.store, query.table, std::move(filter), query.rules, query.counters);
  listing.ReadAll();
  return listing;
}

void SortByName(std::vector<PartitionRow>& rows) {
  // Rows are large, so pointers to them sort faster.
  std::vector<PartitionRow*> order(rows.size());
  std::iota(order.begin(), order.end(), rows.data());
  std::ranges::stable_sort(order, [](const PartitionRow* a, const PartitionRow* b) {
    const auto by_name = a->name <=> b->name;
    return std::is_eq(by_name) ? a->row < b->row : std::is_lt(by_name);
  });
  std::vector<PartitionRow> sorted(rows.size());
  std::ranges::transform(order, sorted.begin(), [](PartitionRow* row) { return std::move(*row); });
  rows = std::move(sorted);
}

std::vector<PartitionRow> PartitionsOfManifests(const SystemQuery& query, const PartitionText& text) {
  constexpr size_t kPrefetchAhead = 8;
  const Listing listing = ReadMatchingManifests(query, text, VisibleBuckets());
  const std::vector<const Partition*> parts = listing.Partitions();
  std::vector<PartitionRow> rows(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    __builtin_prefetch(parts[std::min(i + kPrefetchAhead, parts.size() - 1)]->values.data());
    rows[i] = {.name = text.Of(parts[i]->values), .row = parts[i]->row, .totals = parts[i]->totals};
  }
  SortByName(rows);
  for (size_t i = 1; i < rows.size(); ++i) {
    if (rows[i].name == rows[i - 1].name && rows[i].row == rows[i - 1].row) {
      rows[i - 1].totals.Add(rows[i].totals);
      rows[i].totals = std::exchange(rows[i - 1].totals, {});
    }
  }
  std::erase_if(rows, [](const PartitionRow& row) { return row.totals.files <= 0; });
  return rows;
}

/// Returns the number of deleted rows under each partition's name. It is unknown where an old writer didn't record the
/// size of a deletion vector.
std::map<std::string, std::optional<int64_t>> CountDeletedRows(const SystemQuery& query, const PartitionText& text) {
  std::map<std::string, std::optional<int64_t>> counts;
  if (const auto index = query.Uses("deleted_record_count") ? query.table.LoadIndex(query.store) : nullptr) {
    for (const auto& [row, vectors] : index->vectors) {
      auto& count = counts.try_emplace(text.Of(BinaryRow(row).All(query.table.schema.partition_keys)), 0).first->second;
      for (const auto& [_, vector] : vectors) {
        const int64_t sum = count.value_or(0) + vector.cardinality.value_or(0);
        count = count && vector.cardinality ? std::optional(sum) : std::nullopt;
      }
    }
  }
  return counts;
}

std::optional<std::string> KeyText(const std::string& row, const Schema& own) {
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

/// Returns a file's NULL counts, lower bounds and upper bounds under the current schema, each as `{column=value, ...}`.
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

}  // namespace

SystemRows ReadPartitions(const SystemQuery& query) {
  query.table.RequireReadable(Depth::kFiles);
  const PartitionText text(query.table.schema, Form::kPath, query.store);
  auto listed = ListedPartitions(query, text);
  if (listed) {
    SortByName(*listed);
  }
  const auto deleted = CountDeletedRows(query, text);
  const Audit none;
  SystemRows rows;
  for (const PartitionRow& row : listed ? std::move(*listed) : PartitionsOfManifests(query, text)) {
    const Totals& totals = row.totals;
    const Audit& audit = row.audit ? *row.audit : none;
    const auto count = deleted.find(row.name);
    rows.Add(row.name, totals.rows, totals.bytes, totals.files,
             ShownTime(totals.last_created, listed ? &query.store : nullptr), ShownTime(audit.created, &query.store),
             audit.created_by, audit.updated_by, audit.options, totals.total_buckets, int64_t{audit.is_done},
             count == deleted.end() ? 0 : count->second);
  }
  return rows;
}

SystemRows ReadBuckets(const SystemQuery& query) {
  const PartitionText text(query.table.schema, Form::kBraces, query.store);
  const ValueSet wanted = query.Wanted("bucket");
  const Listing listing = ReadMatchingManifests(query, text, wanted);
  std::map<std::tuple<std::string, int64_t, std::string_view>, Totals> buckets;
  for (const Partition* partition : listing.Partitions()) {
    const std::string name = text.Of(partition->values);
    for (const FileEntry& entry : partition->entries) {
      if (wanted.Contains(Int128{entry.bucket})) {
        buckets[{name, entry.bucket, partition->row}].Add(Totals::Of(entry));
      }
    }
  }
  SystemRows rows;
  for (const auto& [bucket, totals] : buckets) {
    if (totals.files > 0) {
      rows.Add(std::get<0>(bucket), std::get<1>(bucket), totals.rows, totals.bytes, totals.files,
               ShownTime(totals.last_created));
    }
  }
  return rows;
}

SystemRows ReadFiles(const SystemQuery& query) {
  const PinnedTable& table = query.table;
  const PartitionText text(table.schema, Form::kBraces, query.store);
  const Listing listing = ReadMatchingManifests(query, text, query.Wanted("bucket").Intersection(VisibleBuckets()));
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
    const std::string source = entry->source == 0 ? "APPEND" : "COMPACT";
    rows.Add(text.Of(partition->values), entry->bucket, entry->external_path.value_or(folder + entry->name),
             entry->format(), entry->schema_id, entry->level, entry->rows, entry->size, KeyText(entry->min_key, own),
             KeyText(entry->max_key, own), stats[0], stats[1], stats[2], entry->min_sequence, entry->max_sequence,
             ShownTime(entry->created), entry->retracting_rows, entry->source ? std::optional(source) : std::nullopt,
             entry->first_row_id, entry->written_columns);
  }
  return rows;
}

}  // namespace winnow::paimon
