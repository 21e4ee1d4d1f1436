#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include "formats/paimon/metadata/listing.hpp"
#include "lake/table.hpp"
#include "scan/scan_context.hpp"

namespace winnow::paimon {

class MergeSection;

/// What the files of one scan have in common.
struct TableScan {
  ObjectStore& store;
  const PinnedTable& table;
  ScanHost& host;
  MetadataCache& metadata;
  ScanCounters& counters;
  std::map<int64_t, Schema> schemas = {};  ///< Of its files, by id.
};

struct DataFile : LiveFile {
  std::string path;
  const VectorEntry* deletions = nullptr;
  std::string deletions_path = {};
  /// If other files may have versions of its rows, or it has rows that only retract.
  std::shared_ptr<MergeSection> section = {};
  size_t place_in_section = 0;
};

/// Some of a table's data files, for a scan of these columns.
class DataFiles final : public Table {
 public:
  DataFiles(const TableScan& scan, std::vector<DataFile> files, std::vector<ScanColumn> columns);

  size_t file_count() const override { return files_.size(); }
  const std::string& Path(size_t file) const override { return files_[file].path; }
  FileVersion Version(size_t file) override { return scan_.store.Version(Path(file)); }
  std::unique_ptr<InputFile> Open(size_t file, const FileVersion& version) override;
  std::optional<Scalar> Constant(size_t file, size_t column) override;

  uint64_t StoredSize(size_t file) const { return files_[file].entry->size; }
  /// Leaves out the files with other paths. Those that stay keep their sections.
  void KeepOnly(const std::unordered_set<std::string>& paths) {
    std::erase_if(files_, [&](const DataFile& file) { return !paths.contains(file.path); });
  }

  bool has_manifests() const override { return true; }
  uint64_t RowCount(size_t file) const override { return files_[file].entry->rows; }
  ColumnBounds Bounds(size_t file, size_t column) const override;
  int64_t SchemaId(size_t file) const override { return files_[file].entry->schema_id; }
  StoredColumn Locate(size_t file, const parquet::Schema& schema, size_t column) const override;
  bool MayHaveDeletedRows(size_t file) const override {
    return files_[file].deletions != nullptr || files_[file].section;
  }
  std::shared_ptr<const RowMask> DeletedRows(size_t index) override;

 private:
  const TableScan& scan_;
  std::vector<DataFile> files_;
  std::vector<ScanColumn> columns_;
  std::vector<const DataField*> fields_;  ///< By column: the table's own that it is, or null.
};

}  // namespace winnow::paimon
