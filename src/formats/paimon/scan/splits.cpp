#include "formats/paimon/scan/splits.hpp"

#include <deque>
#include <unordered_set>
#include <utility>

#include "encoding/message.hpp"
#include "formats/paimon/scan/merge_section.hpp"

namespace winnow::paimon {
namespace {

void WriteCount(const std::optional<int64_t>& count, MessageWriter& out) {
  out.Maybe(count, [&](int64_t number) { out.Number(number); });
}

std::optional<int64_t> ReadCount(MessageReader& in) {
  return in.Maybe([&] { return in.Number(); });
}

void WriteStats(const Stats& stats, MessageWriter& out) {
  out.Text(stats.min).Text(stats.max).List(stats.null_counts, [&](const auto& count) { WriteCount(count, out); });
}

Stats ReadStats(MessageReader& in) {
  return {.min = in.Text(), .max = in.Text(), .null_counts = in.List([&] { return ReadCount(in); })};
}

/// Writes the part of an entry that is needed once its file is known to be live.
void WriteEntry(const FileEntry& entry, MessageWriter& out) {
  out.Number(entry.writer).Number(entry.bucket).Number(entry.level).Number(entry.size).Number(entry.rows);
  WriteCount(entry.retracting_rows, out);
  out.Number(entry.schema_id).Text(entry.min_key).Text(entry.max_key);
  WriteStats(entry.key_stats, out);
  WriteStats(entry.value_stats, out);
  out.Maybe(entry.stats_columns,
            [&](const auto& names) { out.List(names, [&](const auto& name) { out.Text(name); }); });
}

void ReadEntry(MessageReader& in, FileEntry& entry) {
  entry.writer = static_cast<FileEntry::Writer>(in.Number());
  for (int64_t* number : {&entry.bucket, &entry.level, &entry.size, &entry.rows}) {
    *number = in.Number();
  }
  entry.retracting_rows = ReadCount(in);
  entry.schema_id = in.Number();
  entry.min_key = in.Text();
  entry.max_key = in.Text();
  entry.key_stats = ReadStats(in);
  entry.value_stats = ReadStats(in);
  entry.stats_columns = in.Maybe([&] { return in.List([&] { return in.Text(); }); });
}

/// Owns what the files of some splits point to, in the place of their manifests.
class SplitFiles final : public DataFiles {
 public:
  SplitFiles(const TableScan& scan, const ScanRequest& request, std::span<const std::string> splits,
             std::span<const std::string> paths)
      : DataFiles(scan, request.columns) {
    std::vector<DataFile> files;
    for (const std::string& split : splits) {
      MessageReader in(split);
      const Partition& partition = ReadPartition(in);
      std::ranges::move(in.List([&] { return ReadFile(in, partition); }), std::back_inserter(files));
    }
    if (scan.table.schema.has_primary_key) {
      MergeSection::Assign(scan, files, FindKeyTests(scan.table.schema, request));
    }
    const std::unordered_set<std::string_view> wanted(paths.begin(), paths.end());
    std::erase_if(files, [&](const DataFile& file) { return !wanted.contains(file.path); });
    Append(std::move(files));
  }

 private:
  const Partition& ReadPartition(MessageReader& in) {
    Partition& partition = partitions_.emplace_back();
    partition.row = in.Text();
    for (const Cell& value : in.Values()) {
      partition.bounds.push_back(ColumnBounds::Exactly(value));
    }
    return partition;
  }

  DataFile ReadFile(MessageReader& in, const Partition& partition) {
    FileEntry& entry = entries_.emplace_back();
    ReadEntry(in, entry);
    DataFile file{{.partition = &partition, .entry = &entry}, in.Text(), &schemas_.Get(scan_, entry.schema_id)};
    if (in.Flag()) {
      file.deletions_path = in.Text();
      file.deletions = &vectors_.emplace_back(VectorEntry{.index_file = {},
                                                          .external_path = {},
                                                          .offset = in.Number(),
                                                          .length = in.Number(),
                                                          .cardinality = ReadCount(in)});
    }
    return file;
  }

  FileSchemas schemas_;
  std::deque<Partition> partitions_;
  std::deque<FileEntry> entries_;
  std::deque<VectorEntry> vectors_;
};

}  // namespace

std::string WriteSplit(std::span<const DataFile> files) {
  const Partition& partition = *files.front().partition;
  MessageWriter out;
  out.Text(partition.row).List(partition.bounds, [&](const ColumnBounds& value) { out.Value(value.lower); });
  out.List(files, [&](const DataFile& file) {
    WriteEntry(*file.entry, out);
    out.Text(file.path).Number(file.deletions != nullptr);
    if (file.deletions != nullptr) {
      out.Text(file.deletions_path).Number(file.deletions->offset).Number(file.deletions->length);
      WriteCount(file.deletions->cardinality, out);
    }
  });
  return out.bytes();
}

std::unique_ptr<Table> ReadSplits(const TableScan& scan, const ScanRequest& request,
                                  std::span<const std::string> splits, std::span<const std::string> paths) {
  return std::make_unique<SplitFiles>(scan, request, splits, paths);
}

}  // namespace winnow::paimon
