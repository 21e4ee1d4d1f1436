#pragma once

// A snapshot's manifest list names its manifests, and each manifest names data files or delete files. The parsers throw
// a `FormatError`.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/iceberg/metadata/partition_spec.hpp"
#include "io/object_store.hpp"

namespace winnow::iceberg {

/// What a manifest list says of one partition field in one manifest.
struct PartitionSummary {
  bool has_null = true;
  std::optional<bool> has_nan;
  std::optional<std::string> lower;
  std::optional<std::string> upper;
};

/// An entry of a manifest list.
struct ManifestInfo {
  std::string path;
  uint64_t size = 0;
  int64_t spec_id = 0;
  bool has_deletes = false;  ///< Whether it names delete files, and not data files.
  bool is_encrypted = false;
  int64_t sequence_number = 0;  ///< None of its files has a higher one.
  std::optional<int64_t> snapshot_id = {};
  std::optional<int64_t> added_files = {};
  std::optional<int64_t> existing_files = {};
  std::optional<int64_t> deleted_files = {};
  std::vector<PartitionSummary> partitions = {};

  std::optional<uint64_t> live_files() const;
  /// Returns the bounds of the values that the field at this place of its spec has.
  ColumnBounds PartitionBounds(const PartitionSpec& spec, size_t place) const;
};

struct ManifestList : ParsedFile {
  std::vector<ManifestInfo> manifests;
  /// Whether it has no block, or ends with a full one. An Avro file that is cut between blocks is still valid.
  bool may_be_cut = false;

  static ManifestList Parse(std::string_view file);
};

/// The values of a spec's fields.
struct Partition {
  int64_t spec_id = 0;
  std::vector<Cell> values;  ///< A float is a `FloatConstant`, as the two zeros are different partitions.
  std::string key;           ///< It is equal just for equal specs and values.

  ColumnBounds Bounds(const PartitionSpec& spec, size_t place) const {
    return ColumnBounds::OfConstant(spec.fields[place].type, values[place]);
  }
};

/// What a manifest says of one file's columns. It is packed, as a query may hold that of 100,000 files.
class Metrics {
 public:
  static constexpr int32_t kAbsent = -1;

  struct Column {
    int32_t id = 0;
    uint32_t offset = 0;  ///< Where its lower bound starts in `bytes_`. The upper one follows.
    int32_t lower_size = kAbsent;
    int32_t upper_size = kAbsent;
    int64_t nulls = kAbsent;
    int64_t nans = kAbsent;
  };

  /// Columns may come in any order.
  void Add(int32_t id, std::optional<std::string_view> lower, std::optional<std::string_view> upper, int64_t nulls,
           int64_t nans);
  /// Must be called after the last `Add`.
  void Finish();

  const std::vector<Column>& columns() const { return columns_; }
  /// Returns a column that knows nothing if the file has no metrics for the id.
  const Column& Find(int64_t id) const;
  std::optional<std::string_view> Lower(const Column& column) const;
  std::optional<std::string_view> Upper(const Column& column) const;
  size_t memory_used() const { return columns_.capacity() * sizeof(Column) + bytes_.capacity(); }

 private:
  std::vector<Column> columns_;
  std::string bytes_;
};

/// A data file or a delete file that is live in its manifest.
struct ContentFile {
  /// The numbers are the format's. A deletion vector counts as position deletes.
  enum class Content : uint8_t { kData = 0, kPositionDeletes = 1, kEqualityDeletes = 2 };

  Content content = Content::kData;
  bool is_encrypted = false;
  std::string path;    ///< As the manifest has it, which is also how delete files name it.
  std::string format;  ///< In lower case.
  std::shared_ptr<const Partition> partition;
  uint64_t rows = 0;
  uint64_t size = 0;
  int64_t sequence_number = 0;
  std::optional<int64_t> snapshot_id = {};
  std::optional<int64_t> sort_order_id = {};
  Metrics metrics = {};

  std::vector<int64_t> equality_ids = {};
  std::optional<std::string> referenced_file = {};  ///< Set if all its deletes are of that one data file.
  std::optional<ByteRange> vector = {};             ///< Set if it is a deletion vector, which is a part of its file.

  /// Returns what the metrics say of a field.
  ColumnBounds Bounds(const FieldPath& field) const;
  /// Throws unless Winnow can read its format.
  void RequireReadable() const;
};

struct Manifest : ParsedFile {
  /// Each is owned apart, so that a scan holds only the files that it needs.
  std::vector<std::shared_ptr<const ContentFile>> files;

  static Manifest Parse(std::string_view file, const ManifestInfo& info, const PartitionSpec& spec);
};

/// What a manifest says of itself. It stands in for the manifest list, which the oldest snapshots lack.
struct ManifestHeader : ParsedFile {
  int64_t spec_id = 0;

  static ManifestHeader Parse(std::string_view file);
};

}  // namespace winnow::iceberg
