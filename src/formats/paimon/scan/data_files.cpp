#include "formats/paimon/scan/data_files.hpp"

#include <utility>

#include "formats/paimon/scan/deletion_vector.hpp"
#include "formats/paimon/scan/merge_section.hpp"
#include "formats/paimon/scan/stored_columns.hpp"
#include "formats/paimon/values/cast.hpp"

namespace winnow::paimon {

DataFiles::DataFiles(const TableScan& scan, std::vector<DataFile> files, std::vector<ScanColumn> columns)
    : scan_(scan), files_(std::move(files)), columns_(std::move(columns)) {
  const Schema& schema = scan.table.schema;
  for (const ScanColumn& column : columns_) {
    const bool is_key_copy = column.name.starts_with(kKeyPrefix) && FindByName(schema.fields, column.name) == nullptr;
    const std::string name = column.name.substr(is_key_copy ? kKeyPrefix.size() : 0);
    fields_.push_back(column.fields.empty()
                          ? FindByName(column.is_file_constant() ? schema.partition_keys : schema.fields, name)
                          : nullptr);
  }
}

std::unique_ptr<InputFile> DataFiles::Open(size_t file, const FileVersion& version) {
  return scan_.store.Open(Path(file), version);
}

std::optional<Scalar> DataFiles::Constant(size_t file, size_t column) {
  if (fields_[column] == nullptr) {
    return Int128{1};  // The host's own, such as the column that count(*) reads.
  }
  return files_[file].partition->bounds[fields_[column] - scan_.table.schema.partition_keys.data()].lower;
}

ColumnBounds DataFiles::Bounds(size_t file, size_t column) const {
  const DataField* now = fields_[column];
  if (now == nullptr || now->type.is_nested()) {
    return {};
  }
  const FileEntry& entry = *files_[file].entry;
  const Schema& own = scan_.schemas.at(entry.schema_id);
  const DataField* then = FindById(own.fields, now->id);
  if (then == nullptr) {
    return ColumnBounds::Exactly(std::nullopt);
  }
  const bool is_misencoded = entry.writer == FileEntry::Writer::kEarlyPython &&
                             (then->type.is_timestamp() || then->type.id == TypeId::kDecimal);
  if (is_misencoded || !KeepsValues(then->type, now->type)) {
    return {};
  }
  try {
    if (const DataField* key = FindById(own.keys, now->id)) {
      return entry.key_stats.Bounds(key - own.keys.data(), own.keys.size(), then->type, entry.rows);
    }
    const auto place = entry.StatsPlace(own, *then);
    const size_t places = entry.stats_columns ? entry.stats_columns->size() : own.fields.size();
    return place ? entry.value_stats.Bounds(*place, places, then->type, entry.rows) : ColumnBounds{};
  } catch (const FormatError&) {
    return {};  // The file's footer has bounds too.
  }
}

StoredColumn DataFiles::Locate(size_t file, const parquet::Schema& schema, size_t column) const {
  return LocateColumn(columns_[column], scan_.table.schema, scan_.schemas.at(SchemaId(file)), schema, scan_.store);
}

std::shared_ptr<const RowMask> DataFiles::DeletedRows(size_t index) {
  const DataFile& file = files_[index];
  if (file.section) {
    return file.section->DeletedRows(file.place_in_section);
  }
  return std::make_shared<const RowMask>(
      ReadDeletionVector(scan_.store, file.deletions_path, *file.deletions, RowCount(index)));
}

}  // namespace winnow::paimon
