#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/paimon/metadata/binary_row.hpp"
#include "io/object_store.hpp"
#include "prune/zone.hpp"

namespace winnow::paimon {

// Paimon's manifest lists, manifests and index manifests, as parsed from Avro. A malformed one throws a `FormatError`.

/// Bounds and NULL counts of some columns. Any may be unknown, and a string's bounds may have been shortened.
struct Stats {
  std::string min;  ///< A `BinaryRow`, as is `max`.
  std::string max;
  std::vector<std::optional<int64_t>> null_counts;

  std::optional<int64_t> NullCount(size_t field) const {
    return field < null_counts.size() ? null_counts[field] : std::nullopt;
  }
  /// Returns a field's bounds in a zone of this many rows. They are unknown unless `min` and `max` have exactly this
  /// many `fields`.
  ColumnBounds Bounds(size_t field, size_t fields, const DataType& type, int64_t rows) const;
};

/// An entry of a manifest list.
struct ManifestInfo {
  std::string name;
  int64_t size = 0;
  int64_t added_files = 0;
  int64_t deleted_files = 0;
  Stats partitions;
  int64_t schema_id = 0;
  ColumnBounds buckets;
  ColumnBounds levels;
  std::optional<int64_t> min_row_id;
  std::optional<int64_t> max_row_id;
};

struct ManifestList : ParsedFile {
  std::vector<ManifestInfo> manifests;

  static ManifestList Parse(std::string_view file);
};

/// An entry of a manifest: a data file is added to the table, or taken out.
struct FileEntry {
  /// Before 2.0, pypaimon had its own hash for buckets and its own encoding of timestamps and wide decimals.
  enum class Writer : uint8_t { kJava, kPython, kEarlyPython };

  static constexpr int64_t kPostponed = -2;  ///< The bucket of rows that no query sees until they have been compacted.

  bool is_added = true;
  Writer writer = Writer::kJava;
  int64_t bucket = 0;
  int64_t total_buckets = 0;
  int64_t level = 0;
  std::string name;
  std::string identity;  ///< The entries that add and delete one file agree in this and in their partition.
  std::optional<std::string> external_path;
  int64_t size = 0;
  int64_t rows = 0;
  std::optional<int64_t> retracting_rows;
  int64_t schema_id = 0;

  std::string min_key;  ///< A `BinaryRow`, as is `max_key`.
  std::string max_key;
  Stats key_stats;
  Stats value_stats;
  std::optional<std::vector<std::string>> stats_columns;  ///< The columns that `value_stats` covers, if not all.

  int64_t min_sequence = 0;
  int64_t max_sequence = 0;
  std::optional<int64_t> created;  ///< In milliseconds, by the writer's wall clock.
  std::optional<int64_t> source;   ///< 0 if a writer appended it, and 1 if a compaction made it.
  std::optional<int64_t> first_row_id;
  std::optional<std::vector<std::string>> written_columns;

  std::string format() const { return name.substr(name.rfind('.') + 1); }
  /// Returns where `value_stats` has a field, if it does. `field` must be an element of `own`, the file's schema.
  std::optional<size_t> StatsPlace(const Schema& own, const DataField& field) const;
};

/// Sums over some entries, in which an entry that deletes a file counts as negative.
struct Totals {
  int64_t rows = 0;
  int64_t bytes = 0;
  int64_t files = 0;
  std::optional<int64_t> last_created;
  int64_t total_buckets = 0;

  static Totals Of(const FileEntry& entry);
  void Add(const Totals& later);
};

/// What one manifest says of one partition.
struct Partition {
  Totals totals;    ///< These leave out postponed files.
  std::string row;  ///< A `BinaryRow`.
  std::vector<Datum> values;
  std::vector<ColumnBounds> bounds;  ///< `values` as bounds, for the judge.
  std::vector<FileEntry> entries;
};

struct Manifest : ParsedFile {
  /// Some neighbouring partitions. One manifest often has nearly all those of a table.
  struct Block {
    size_t first = 0;
    size_t end = 0;
    size_t entries = 0;
    std::vector<ColumnBounds> bounds;
  };

  std::vector<Partition> partitions;  ///< In the order of their values.
  std::vector<Block> blocks;

  static Manifest Parse(std::string_view file, const ManifestInfo& info, const std::vector<DataField>& partition_keys);
};

/// Where a data file's deletion vector lies.
struct VectorEntry {
  std::string index_file;
  std::optional<std::string> external_path;
  int64_t offset = 0;
  int64_t length = 0;
  std::optional<int64_t> cardinality;
};

struct IndexManifest : ParsedFile {
  /// By partition, as a `BinaryRow`, and then by the name of the data file.
  std::unordered_map<std::string, std::unordered_map<std::string, VectorEntry>> vectors;

  static IndexManifest Parse(std::string_view file);
};

}  // namespace winnow::paimon
