#include "formats/paimon/metadata/manifest.hpp"

#include <algorithm>
#include <utility>

#include "encoding/avro.hpp"

namespace winnow::paimon {
namespace {

/// Larger blocks are fewer to judge, but each that can't be ruled out has more partitions to judge one by one.
constexpr size_t kBlockPartitions = 64;

AvroHeader ReadRecords(std::string_view file, const std::function<void(const AvroValue&)>& visit) {
  Require(!file.starts_with("ORC"), "Winnow doesn't read Paimon tables with ORC manifests");
  return ReadAvro(file, visit);
}

void RequireVersion(const AvroValue& record, int64_t known) {
  if (const int64_t version = record["_VERSION"].Number(); version != known) {
    throw FormatError("Winnow doesn't read Paimon manifests of version " + std::to_string(version));
  }
}

int64_t CountOf(const AvroValue& value) {
  constexpr int64_t kMax = int64_t{1} << 48;
  Require(value.Number() >= 0 && value.Number() < kMax, "a count or size is out of range");
  return value.Number();
}

bool IsAdded(const AvroValue& record) {
  const int64_t kind = record["_KIND"].Number();
  Require(kind == 0 || kind == 1, "an entry is neither ADD nor DELETE");
  return kind == 0;
}

std::optional<std::vector<std::string>> MaybeNames(const AvroValue& list) {
  std::vector<std::string> names(list.Items().size());
  std::ranges::transform(list.Items(), names.begin(), &AvroValue::Bytes);
  return list.is_null() ? std::nullopt : std::optional(std::move(names));
}

Stats ParseManifestStats(const AvroValue& record) {
  const std::vector<AvroValue>& counts = record.Maybe("_NULL_COUNTS").Items();
  Stats stats{.min = record["_MIN_VALUES"].Bytes(), .max = record["_MAX_VALUES"].Bytes(), .null_counts = {}};
  stats.null_counts.resize(counts.size());
  std::ranges::transform(counts, stats.null_counts.begin(), &AvroValue::MaybeNumber);
  return stats;
}

size_t MemoryOf(const Stats& stats) { return stats.min.size() + stats.max.size() + 16 * stats.null_counts.size(); }

ColumnBounds RangeOf(const AvroValue& lowest, const AvroValue& highest) {
  return lowest.is_null() || highest.is_null()
             ? ColumnBounds{}
             : ColumnBounds::Between(Int128{lowest.Number()}, Int128{highest.Number()});
}

/// Tells the writer by the Avro header: only pypaimon names the record `ManifestEntry`, and since 2.0 it compresses the
/// file.
FileEntry::Writer DetectWriter(const AvroHeader& header) {
  if (header.record_name != "ManifestEntry") {
    return FileEntry::Writer::kJava;
  }
  return header.is_compressed ? FileEntry::Writer::kPython : FileEntry::Writer::kEarlyPython;
}

FileEntry ParseFileEntry(const AvroValue& record) {
  const AvroValue& file = record["_FILE"];
  FileEntry entry{.is_added = IsAdded(record),
                  .bucket = record["_BUCKET"].Number(),
                  .total_buckets = record["_TOTAL_BUCKETS"].Number(),
                  .level = file["_LEVEL"].Number(),
                  .name = file["_FILE_NAME"].Bytes(),
                  .identity = {},
                  .external_path = file.Maybe("_EXTERNAL_PATH").MaybeBytes(),
                  .size = CountOf(file["_FILE_SIZE"]),
                  .rows = CountOf(file["_ROW_COUNT"]),
                  .retracting_rows = file.Maybe("_DELETE_ROW_COUNT").MaybeNumber(),
                  .schema_id = file["_SCHEMA_ID"].Number(),
                  .min_key = file["_MIN_KEY"].Bytes(),
                  .max_key = file["_MAX_KEY"].Bytes(),
                  .key_stats = ParseManifestStats(file["_KEY_STATS"]),
                  .value_stats = ParseManifestStats(file["_VALUE_STATS"]),
                  .stats_columns = MaybeNames(file.Maybe("_VALUE_STATS_COLS")),
                  .min_sequence = file["_MIN_SEQUENCE_NUMBER"].Number(),
                  .max_sequence = file["_MAX_SEQUENCE_NUMBER"].Number(),
                  .created = file.Maybe("_CREATION_TIME").MaybeNumber(),
                  .source = file.Maybe("_FILE_SOURCE").MaybeNumber(),
                  .first_row_id = file.Maybe("_FIRST_ROW_ID").MaybeNumber(),
                  .written_columns = MaybeNames(file.Maybe("_WRITE_COLS"))};
  // A compaction can delete a file at one level and add it at another, or with another index.
  entry.identity = entry.name + "/" + std::to_string(entry.bucket) + "/" + std::to_string(entry.level) + "/" +
                   entry.external_path.value_or("") + "/" +
                   file.Maybe("_EMBEDDED_FILE_INDEX").MaybeBytes().value_or("");
  for (const AvroValue& extra : file.Maybe("_EXTRA_FILES").Items()) {
    entry.identity.append("/").append(extra.Bytes());
  }
  return entry;
}

std::vector<Manifest::Block> CutIntoBlocks(const std::vector<Partition>& partitions) {
  std::vector<Manifest::Block> blocks;
  for (size_t i = 0; i < partitions.size(); ++i) {
    const Partition& partition = partitions[i];
    if (i % kBlockPartitions == 0) {
      blocks.push_back({.first = i, .bounds = partition.bounds});
    }
    Manifest::Block& block = blocks.back();
    block.end = i + 1;
    block.entries += partition.entries.size();
    for (size_t key = 0; key < partition.bounds.size(); ++key) {
      block.bounds[key].Widen(partition.bounds[key]);
    }
  }
  return blocks;
}

}  // namespace

ColumnBounds Stats::Bounds(size_t field, size_t fields, const DataType& type, int64_t rows) const {
  const auto nulls = NullCount(field);
  const BinaryRow lowest(min);
  const BinaryRow highest(max);
  if (lowest.size() != fields || highest.size() != fields) {
    return {};  // Nothing then says which column a bound belongs to.
  }
  ColumnBounds bounds{.lower = ToCell(lowest.At(field, type)),
                      .upper = ToCell(highest.At(field, type)),
                      .may_have_nulls = nulls != 0,
                      .may_have_nans = type.is_float()};
  if (nulls == rows && rows > 0 && !bounds.lower && !bounds.upper) {
    return ColumnBounds::Exactly(std::nullopt);
  }
  // A NaN spoils both bounds, and writers have differed on the order of bytes.
  const bool is_spoilt = type.is_float() ? bounds.upper == Cell(Int128{kNanKey}) : type.id == TypeId::kBinary;
  if (!bounds.lower || !bounds.upper || bounds.upper < bounds.lower || is_spoilt) {
    return {.may_have_nulls = bounds.may_have_nulls};
  }
  return bounds;
}

std::optional<size_t> FileEntry::StatsPlace(const Schema& own, const DataField& field) const {
  if (!stats_columns) {
    return &field - own.fields.data();
  }
  const auto found = std::ranges::find(*stats_columns, field.name);
  return found == stats_columns->end() ? std::nullopt : std::optional<size_t>(found - stats_columns->begin());
}

Totals Totals::Of(const FileEntry& entry) {
  const int64_t sign = entry.is_added ? 1 : -1;
  return {.rows = sign * entry.rows,
          .bytes = sign * entry.size,
          .files = sign,
          .last_created = entry.created,
          .total_buckets = entry.total_buckets};
}

void Totals::Add(const Totals& later) {
  Require(!__builtin_add_overflow(rows, later.rows, &rows) && !__builtin_add_overflow(bytes, later.bytes, &bytes),
          "the rows or bytes of a partition's files come to more than 2^63");
  files += later.files;
  last_created = std::max(last_created, later.last_created);
  total_buckets = later.total_buckets == 0 ? total_buckets : later.total_buckets;
}

ManifestList ManifestList::Parse(std::string_view file) {
  ManifestList list;
  ReadRecords(file, [&](const AvroValue& record) {
    RequireVersion(record, 2);
    list.manifests.push_back({.name = record["_FILE_NAME"].Bytes(),
                              .size = CountOf(record["_FILE_SIZE"]),
                              .added_files = CountOf(record["_NUM_ADDED_FILES"]),
                              .deleted_files = CountOf(record["_NUM_DELETED_FILES"]),
                              .partitions = ParseManifestStats(record["_PARTITION_STATS"]),
                              .schema_id = record["_SCHEMA_ID"].Number(),
                              .buckets = RangeOf(record.Maybe("_MIN_BUCKET"), record.Maybe("_MAX_BUCKET")),
                              .levels = RangeOf(record.Maybe("_MIN_LEVEL"), record.Maybe("_MAX_LEVEL")),
                              .min_row_id = record.Maybe("_MIN_ROW_ID").MaybeNumber(),
                              .max_row_id = record.Maybe("_MAX_ROW_ID").MaybeNumber()});
    list.bytes += sizeof(ManifestInfo) + MemoryOf(list.manifests.back().partitions);
  });
  return list;
}

Manifest Manifest::Parse(std::string_view file, const ManifestInfo& info,
                         const std::vector<DataField>& partition_keys) {
  Manifest manifest;
  std::unordered_map<std::string, std::vector<FileEntry>> by_row;
  constexpr const char* kOtherCount = "it has another number of entries than its list says";
  const int64_t listed = info.added_files + info.deleted_files;
  int64_t entries = 0;
  const AvroHeader header = ReadRecords(file, [&](const AvroValue& record) {
    RequireVersion(record, 2);
    const FileEntry& entry = by_row[record["_PARTITION"].Bytes()].emplace_back(ParseFileEntry(record));
    manifest.bytes +=
        sizeof(FileEntry) + 2 * entry.identity.size() + 2 * MemoryOf(entry.key_stats) + MemoryOf(entry.value_stats);
    Require(++entries <= listed, kOtherCount);
    Require(entry.is_added || info.deleted_files > 0, "it deletes files, though its list says that it deletes none");
  });
  Require(entries == listed, kOtherCount);

  for (auto& [row, own] : by_row) {
    Partition partition{.totals = {},
                        .row = row,
                        .values = BinaryRow(row).All(partition_keys),
                        .bounds = {},
                        .entries = std::move(own)};
    for (FileEntry& entry : partition.entries) {
      entry.writer = DetectWriter(header);
      partition.totals.Add(entry.bucket == FileEntry::kPostponed ? Totals() : Totals::Of(entry));
    }
    for (const Datum& value : partition.values) {
      partition.bounds.push_back(ColumnBounds::Exactly(ToCell(value)));
    }
    manifest.bytes +=
        sizeof(Partition) + 4 * row.size() + partition_keys.size() * (sizeof(Datum) + sizeof(ColumnBounds));
    manifest.partitions.push_back(std::move(partition));
  }
  std::ranges::sort(manifest.partitions, [](const Partition& a, const Partition& b) {
    return std::ranges::lexicographical_compare(a.bounds, b.bounds, {}, &ColumnBounds::lower, &ColumnBounds::lower);
  });
  manifest.blocks = CutIntoBlocks(manifest.partitions);
  return manifest;
}

IndexManifest IndexManifest::Parse(std::string_view file) {
  IndexManifest manifest;
  ReadRecords(file, [&](const AvroValue& record) {
    RequireVersion(record, 1);
    constexpr std::string_view kRanges = "_DELETIONS_VECTORS_RANGES";
    if (record["_INDEX_TYPE"].Bytes() != "DELETION_VECTORS") {
      Require(record.Maybe(kRanges).Items().empty(), "it has deletion vectors in an index of another type");
      return;
    }
    const std::vector<AvroValue>& ranges = record[kRanges].Items();
    Require(!ranges.empty() || record["_ROW_COUNT"].Number() == 0, "it doesn't say where its deletion vectors lie");
    Require(IsAdded(record), "it deletes an index file, though it should list only those that are live");
    auto& by_file = manifest.vectors[record["_PARTITION"].Bytes()];
    for (const AvroValue& range : ranges) {
      by_file[range["f0"].Bytes()] = {.index_file = record["_FILE_NAME"].Bytes(),
                                      .external_path = record.Maybe("_EXTERNAL_PATH").MaybeBytes(),
                                      .offset = CountOf(range["f1"]),
                                      .length = CountOf(range["f2"]),
                                      .cardinality = range.Maybe("_CARDINALITY").MaybeNumber()};
      manifest.bytes += 3 * sizeof(VectorEntry);
    }
  });
  return manifest;
}

}  // namespace winnow::paimon
