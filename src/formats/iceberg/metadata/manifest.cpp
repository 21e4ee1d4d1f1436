#include "formats/iceberg/metadata/manifest.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>
#include <utility>

#include "encoding/avro.hpp"
#include "encoding/message.hpp"
#include "encoding/utf8.hpp"
#include "formats/iceberg/metadata/table_metadata.hpp"
#include "formats/iceberg/metadata/values.hpp"
#include "types/arithmetic.hpp"

namespace winnow::iceberg {
namespace {

/// A field of the format's Avro records. Writers disagree on the names, so only the id counts.
struct AvroField {
  int64_t id;
  const char* name;

  const AvroValue& In(const AvroValue& record) const { return record.WithId(id); }

  const AvroValue& RequiredIn(const AvroValue& record) const {
    if (In(record).is_null()) {
      throw FormatError(std::string("an entry lacks the field ") + name);
    }
    return In(record);
  }

  uint64_t SizeIn(const AvroValue& record) const {
    if (RequiredIn(record).Number() < 0) {
      throw FormatError(std::string("an entry has a negative ") + name);
    }
    return RequiredIn(record).Number();
  }
};

// NOLINTBEGIN(modernize-use-designated-initializers): a table
// clang-format off
constexpr AvroField
    kManifestPath{500, "manifest_path"}, kManifestLength{501, "manifest_length"}, kSpecId{502, "partition_spec_id"},
    kAddedSnapshotId{503, "added_snapshot_id"}, kAddedFiles{504, "added_files_count"},
    kExistingFiles{505, "existing_files_count"}, kDeletedFiles{506, "deleted_files_count"},
    kPartitions{507, "partitions"}, kContainsNull{509, "contains_null"}, kLowerBound{510, "lower_bound"},
    kUpperBound{511, "upper_bound"}, kManifestSequence{515, "sequence_number"}, kManifestContent{517, "content"},
    kContainsNan{518, "contains_nan"}, kManifestKey{519, "key_metadata"};
constexpr AvroField
    kStatus{0, "status"}, kSnapshotId{1, "snapshot_id"}, kDataFile{2, "data_file"}, kSequence{3, "sequence_number"},
    kFilePath{100, "file_path"}, kFileFormat{101, "file_format"}, kPartition{102, "partition"},
    kRecordCount{103, "record_count"}, kFileSize{104, "file_size_in_bytes"}, kNullCounts{110, "null_value_counts"},
    kLowerBounds{125, "lower_bounds"}, kUpperBounds{128, "upper_bounds"}, kFileKey{131, "key_metadata"},
    kFileContent{134, "content"}, kEqualityIds{135, "equality_ids"}, kNanCounts{137, "nan_value_counts"},
    kSortOrderId{140, "sort_order_id"}, kReferencedFile{143, "referenced_data_file"},
    kContentOffset{144, "content_offset"}, kContentSize{145, "content_size_in_bytes"};
// clang-format on
// NOLINTEND(modernize-use-designated-initializers)

enum class Status : uint8_t { kExisting = 0, kAdded = 1, kDeleted = 2 };

std::optional<bool> MaybeFlag(const AvroValue& value) {
  return value.is_null() ? std::nullopt : std::optional(value.View() != std::string_view("\0", 1));
}

bool HasKey(const AvroValue& value) { return !value.is_null() && !value.View().empty(); }

ManifestInfo ParseManifestInfo(const AvroValue& entry) {
  const int64_t content = kManifestContent.In(entry).MaybeNumber().value_or(0);
  Require(content == 0 || content == 1, "a manifest has a content that Winnow doesn't know");
  ManifestInfo info{.path = kManifestPath.RequiredIn(entry).Bytes(),
                    .size = kManifestLength.SizeIn(entry),
                    .spec_id = kSpecId.RequiredIn(entry).Number(),
                    .has_deletes = content == 1,
                    .is_encrypted = HasKey(kManifestKey.In(entry)),
                    .sequence_number = kManifestSequence.In(entry).MaybeNumber().value_or(0),
                    .snapshot_id = kAddedSnapshotId.In(entry).MaybeNumber(),
                    .added_files = kAddedFiles.In(entry).MaybeNumber(),
                    .existing_files = kExistingFiles.In(entry).MaybeNumber(),
                    .deleted_files = kDeletedFiles.In(entry).MaybeNumber()};
  for (const AvroValue& summary : kPartitions.In(entry).Items()) {
    info.partitions.push_back({.has_null = MaybeFlag(kContainsNull.In(summary)).value_or(true),
                               .has_nan = MaybeFlag(kContainsNan.In(summary)),
                               .lower = kLowerBound.In(summary).MaybeBytes(),
                               .upper = kUpperBound.In(summary).MaybeBytes()});
  }
  return info;
}

/// A value may become a column's, so it must be one that the column can have.
bool Fits(const ColumnType& type, const Scalar& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    return type.id == TypeId::kBinary || (type.id == TypeId::kText && IsUtf8(*text));
  }
  const Int128 number = std::get<Int128>(value);
  switch (type.id) {
    case TypeId::kDecimal:  // Truncating a negative number may give it one more digit.
      return number >= -PowerOfTen(38) && number < PowerOfTen(type.precision);
    case TypeId::kTime:
      return number >= 0 && number <= TicksPerDay(type);
    case TypeId::kInt32:
    case TypeId::kDate:
      return number == static_cast<int32_t>(number);
    default:
      return true;
  }
}

Cell ParsePartitionValue(const PartitionField& field, const AvroValue& value) {
  if (value.is_null() || field.transform == Transform::kVoid) {
    return std::nullopt;
  }
  const ColumnType& type = field.type;
  const bool is_number = value.type->kind == AvroType::Kind::kNumber;
  if (type.id == TypeId::kOther) {
    return is_number ? Scalar(Int128{value.Number()}) : Scalar(std::string(value.View()));
  }
  const bool takes_number = type.is_signed_integer() || (type.id >= TypeId::kDate && type.id < TypeId::kInterval);
  // Avro has the other types in the same bytes as a bound.
  const Cell cell = is_number ? Cell(Int128{value.Number()}) : DecodeValue(type, value.View());
  if (is_number != takes_number || !cell || !Fits(type, *cell)) {
    throw FormatError("its partition field \"" + field.name + "\" has a value of another type than the table says");
  }
  const bool is_negative_zero = type.is_float() && cell == Cell(Int128{0}) && value.View().back() != 0;
  return is_negative_zero ? Int128{kNegativeZero} : cell;
}

class EntryParser {
 public:
  EntryParser(const ManifestInfo& info, const PartitionSpec& spec) : info_(info), spec_(spec) {}

  /// Returns null if the entry says that its file was deleted.
  std::shared_ptr<const ContentFile> Parse(const AvroValue& entry) {
    const int64_t number = kStatus.RequiredIn(entry).Number();
    Require(number >= 0 && number <= 2, "an entry has a status that Winnow doesn't know");
    const auto status = static_cast<Status>(number);
    if (status == Status::kDeleted) {
      return nullptr;
    }
    const auto sequence_number = kSequence.In(entry).MaybeNumber();
    Require(sequence_number || status == Status::kAdded || info_.sequence_number == 0,
            "an entry of an existing file lacks its sequence_number");
    const AvroValue& data = kDataFile.RequiredIn(entry);
    const int64_t content = kFileContent.In(data).MaybeNumber().value_or(0);
    Require(content >= 0 && content <= 2 && (content != 0) == info_.has_deletes,
            "a file has another content than its manifest");
    const auto file = std::make_shared<ContentFile>(
        ContentFile{.content = static_cast<ContentFile::Content>(content),
                    .is_encrypted = HasKey(kFileKey.In(data)),
                    .path = kFilePath.RequiredIn(data).Bytes(),
                    .format = FoldName(kFileFormat.RequiredIn(data).Bytes()),
                    .partition = ParsePartition(kPartition.In(data)),
                    .rows = kRecordCount.SizeIn(data),
                    .size = kFileSize.SizeIn(data),
                    .sequence_number = sequence_number.value_or(info_.sequence_number),
                    .snapshot_id = kSnapshotId.In(entry).is_null() ? info_.snapshot_id : kSnapshotId.In(entry).Number(),
                    .sort_order_id = kSortOrderId.In(data).MaybeNumber(),
                    .metrics = ParseMetrics(data)});
    if (info_.has_deletes) {
      ParseDeletes(data, *file);
    }
    return file;
  }

  size_t bytes_of_partitions() const { return bytes_of_partitions_; }

 private:
  std::shared_ptr<const Partition> ParsePartition(const AvroValue& record) {
    // The first writers numbered partition fields by their place, whatever the spec says.
    const bool has_ids = std::ranges::all_of(
        spec_.fields, [&](const PartitionField& field) { return record.WithId(field.id).type != nullptr; });
    Require(has_ids || record.items.size() == spec_.fields.size(), "a partition has other fields than its spec");
    Partition partition{.spec_id = spec_.id, .values = {}, .key = {}};
    MessageWriter key;
    key.Number(spec_.id);
    for (const PartitionField& field : spec_.fields) {
      const AvroValue& value = has_ids ? record.WithId(field.id) : record.items[partition.values.size()];
      key.Value(partition.values.emplace_back(ParsePartitionValue(field, value)));
    }
    std::shared_ptr<const Partition>& known = partitions_[key.bytes()];
    if (!known) {
      partition.key = key.bytes();
      bytes_of_partitions_ += sizeof(Partition) + 2 * partition.key.size() + partition.values.size() * sizeof(Cell);
      known = std::make_shared<const Partition>(std::move(partition));
    }
    return known;
  }

  static Metrics ParseMetrics(const AvroValue& data) {
    struct Found {
      std::optional<std::string_view> lower;
      std::optional<std::string_view> upper;
      int64_t nulls = Metrics::kAbsent;
      int64_t nans = Metrics::kAbsent;
    };
    std::map<int32_t, Found> by_id;
    const auto for_each = [&](const AvroField& map, const auto& note) {
      for (const AvroValue& pair : map.In(data).Items()) {
        Require(pair.items.size() == 2 && std::in_range<int32_t>(pair.items[0].Number()),
                "a file's metrics are no map");
        if (!pair.items[1].is_null()) {
          note(by_id[static_cast<int32_t>(pair.items[0].Number())], pair.items[1]);
        }
      }
    };
    for_each(kLowerBounds, [](Found& found, const AvroValue& value) { found.lower = value.View(); });
    for_each(kUpperBounds, [](Found& found, const AvroValue& value) { found.upper = value.View(); });
    for_each(kNullCounts, [](Found& found, const AvroValue& value) { found.nulls = value.Number(); });
    for_each(kNanCounts, [](Found& found, const AvroValue& value) { found.nans = value.Number(); });
    Metrics metrics;
    for (const auto& [id, found] : by_id) {
      metrics.Add(id, found.lower, found.upper, found.nulls, found.nans);
    }
    metrics.Finish();
    return metrics;
  }

  static void ParseDeletes(const AvroValue& data, ContentFile& file) {
    if (file.content == ContentFile::Content::kEqualityDeletes) {
      for (const AvroValue& id : kEqualityIds.RequiredIn(data).Items()) {
        file.equality_ids.push_back(id.Number());
      }
      Require(!file.equality_ids.empty(), "a file of equality deletes has no equality_ids");
    } else if (file.format == "puffin") {
      file.referenced_file = kReferencedFile.RequiredIn(data).Bytes();
      file.vector = {.offset = kContentOffset.SizeIn(data), .size = kContentSize.SizeIn(data)};
    } else {
      file.referenced_file = kReferencedFile.In(data).MaybeBytes();
    }
  }

  const ManifestInfo& info_;
  const PartitionSpec& spec_;
  std::unordered_map<std::string, std::shared_ptr<const Partition>> partitions_;
  size_t bytes_of_partitions_ = 0;
};

Manifest ParseEntries(std::string_view file, const ManifestInfo& info, const PartitionSpec& spec, AvroFixed fixed) {
  constexpr size_t kBytesOfAllocations = 128;
  Manifest manifest;
  EntryParser parser(info, spec);
  const auto add = [&](const AvroValue& entry) {
    if (auto live = parser.Parse(entry)) {
      manifest.bytes += sizeof(ContentFile) + kBytesOfAllocations + live->path.size() + live->metrics.memory_used();
      manifest.files.push_back(std::move(live));
    }
  };
  ReadAvro(file, add, fixed);
  manifest.bytes += parser.bytes_of_partitions();
  // An Avro file that is cut between blocks is still valid.
  if (const auto files = info.live_files()) {
    Require(manifest.files.size() == *files, "it has another number of files than its manifest list says");
  } else {
    Require(file.size() == info.size, "it has another size than its manifest list says");
  }
  return manifest;
}

}  // namespace

std::optional<uint64_t> ManifestInfo::live_files() const {
  const bool is_known = added_files >= 0 && existing_files >= 0;
  return is_known ? std::optional(static_cast<uint64_t>(added_files.value_or(0)) + existing_files.value_or(0))
                  : std::nullopt;
}

ColumnBounds ManifestInfo::PartitionBounds(const PartitionSpec& spec, size_t place) const {
  if (partitions.size() != spec.fields.size()) {
    return {};
  }
  const PartitionSummary& summary = partitions[place];
  const ColumnType& type = spec.fields[place].type;
  ColumnBounds bounds = DecodeBounds(type, summary.lower, summary.upper);
  // Without bounds all values are NULL or NaN, unless the writer has just left the summary blank.
  bounds.may_have_nulls = summary.has_null || !summary.lower;
  bounds.may_have_nans = type.is_float() && summary.has_nan.value_or(true);
  return bounds;
}

ManifestList ManifestList::Parse(std::string_view file) {
  constexpr size_t kLargestUsualEntry = 1000;
  ManifestList list;
  const AvroHeader header = ReadAvro(file, [&](const AvroValue& entry) {
    const ManifestInfo& info = list.manifests.emplace_back(ParseManifestInfo(entry));
    list.bytes += 2 * sizeof(ManifestInfo) + info.path.size();
    for (const PartitionSummary& summary : info.partitions) {
      list.bytes += sizeof(summary) + summary.lower.value_or("").size() + summary.upper.value_or("").size();
    }
  });
  // Avro's libraries end a block with the record that takes it past 16,000 or 64,000 bytes.
  const size_t last = header.last_block_bytes;
  const auto is_just_past = [&](size_t full) { return last >= full && last < full + kLargestUsualEntry; };
  list.may_be_cut = last == 0 || is_just_past(16'000) || is_just_past(64'000);
  return list;
}

void Metrics::Add(int32_t id, std::optional<std::string_view> lower, std::optional<std::string_view> upper,
                  int64_t nulls, int64_t nans) {
  columns_.push_back({.id = id,
                      .offset = static_cast<uint32_t>(bytes_.size()),
                      .lower_size = lower ? static_cast<int32_t>(lower->size()) : kAbsent,
                      .upper_size = upper ? static_cast<int32_t>(upper->size()) : kAbsent,
                      .nulls = nulls,
                      .nans = nans});
  bytes_.append(lower.value_or("")).append(upper.value_or(""));
}

void Metrics::Finish() {
  std::ranges::sort(columns_, {}, &Column::id);
  columns_.shrink_to_fit();
  bytes_.shrink_to_fit();
}

const Metrics::Column& Metrics::Find(int64_t id) const {
  static constexpr Column kUnknown;
  const auto found =
      std::ranges::lower_bound(columns_, id, {}, [](const Column& column) { return int64_t{column.id}; });
  return found != columns_.end() && found->id == id ? *found : kUnknown;
}

std::optional<std::string_view> Metrics::Lower(const Column& column) const {
  if (column.lower_size == kAbsent) {
    return std::nullopt;
  }
  return std::string_view(bytes_).substr(column.offset, column.lower_size);
}

std::optional<std::string_view> Metrics::Upper(const Column& column) const {
  if (column.upper_size == kAbsent) {
    return std::nullopt;
  }
  return std::string_view(bytes_).substr(column.offset + std::max(column.lower_size, 0), column.upper_size);
}

ColumnBounds ContentFile::Bounds(const FieldPath& field) const {
  const ColumnType& type = field.back()->type;
  if (!type.is_ordered()) {
    return {};
  }
  const Metrics::Column& column = metrics.Find(field.back()->id);
  ColumnBounds bounds = DecodeBounds(type, metrics.Lower(column), metrics.Upper(column));
  bounds.may_have_nans = type.is_float() && column.nans != 0;
  // Within a struct, some writers leave out of the count the rows in which the struct itself is NULL.
  bounds.may_have_nulls = column.nulls != 0 || field.size() > 1;
  bounds.may_have_values = std::cmp_not_equal(column.nulls, rows) || column.lower_size != Metrics::kAbsent;
  return bounds;
}

void ContentFile::RequireReadable() const {
  NamingFile(path, [&] {
    if (is_encrypted) {
      Refuse("encryption");
    }
    if (format != "parquet" && !vector) {
      const std::map<std::string, std::string> titles{{"orc", "ORC"}, {"avro", "Avro"}};
      Refuse((titles.contains(format) ? titles.at(format) : format) +
             (content == Content::kData ? " data files" : " delete files"));
    }
  });
}

Manifest Manifest::Parse(std::string_view file, const ManifestInfo& info, const PartitionSpec& spec) {
  const auto may_be_fixed = [](const PartitionField& field) { return field.type.id == TypeId::kBinary; };
  if (std::ranges::none_of(spec.fields, may_be_fixed)) {
    return ParseEntries(file, info, spec, AvroFixed::kAsSpecified);
  }
  // Recent releases of Java put its size before a `fixed`. Each block must end just where its records do, so a file
  // parses in only one of the two ways.
  try {
    return ParseEntries(file, info, spec, AvroFixed::kWithSize);
  } catch (const FormatError&) {
    return ParseEntries(file, info, spec, AvroFixed::kAsSpecified);
  }
}

ManifestHeader ManifestHeader::Parse(std::string_view file) {
  AvroHeader header = ReadAvro(file, [](const AvroValue& /*entry*/) {});
  const std::string& spec_id = header.metadata["partition-spec-id"];
  ManifestHeader parsed;
  parsed.bytes = sizeof(parsed);
  parsed.spec_id = spec_id.empty() ? 0 : Json::Parse(spec_id).Integer();
  return parsed;
}

}  // namespace winnow::iceberg
