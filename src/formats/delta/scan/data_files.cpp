#include "formats/delta/scan/data_files.hpp"

#include <mutex>
#include <utility>

#include "formats/delta/scan/calendar.hpp"
#include "formats/delta/scan/deletion_vector.hpp"
#include "formats/delta/scan/stored_columns.hpp"

namespace winnow::delta {
namespace {

std::string WriteSplit(const AddedFile& file) {
  MessageWriter out;
  out.List(*file.partition, [&](const auto& value) { out.Text(value.first).Text(value.second); });
  out.Text(file.path).Number(file.size).Maybe(file.deletion_vector, [&](const DeletionVector& vector) {
    out.Text(vector.storage_type).Text(vector.path_or_bytes);
    out.Maybe(vector.offset, [&](int64_t offset) { out.Number(offset); });
    out.Number(vector.size).Number(vector.cardinality);
  });
  return out.Text(file.statistics).Maybe(file.rows, [&](uint64_t rows) { out.Number(rows); }).bytes();
}

AddedFile ReadSplit(MessageReader in) {
  const auto values = in.List([&] { return std::pair{in.Text(), in.Text()}; });
  return {.path = in.Text(),
          .partition = std::make_shared<Partition>(values.begin(), values.end()),
          .size = in.Size(),
          .deletion_vector = in.Maybe([&] {
            return DeletionVector{.storage_type = in.Text(),
                                  .path_or_bytes = in.Text(),
                                  .offset = in.Maybe([&] { return in.Number(); }),
                                  .size = in.Size(),
                                  .cardinality = in.Size()};
          }),
          .statistics = in.Text(),
          .rows = in.Maybe([&] { return in.Size(); })};
}

}  // namespace

DataFiles::DataFiles(const ScanServices& services, const PinnedTable& table, const ScanRequest& request)
    : services_(services), table_(table), columns_(request.columns) {
  for (const ScanColumn& column : columns_) {
    const bool is_stored = column.source == ScanColumn::Source::kStored;
    const bool is_in_schema = is_stored || (column.is_file_constant() && !column.name.empty());
    const FieldPath& field =
        fields_.emplace_back(is_in_schema ? table.metadata->Find(column.name, column.fields) : FieldPath());
    const bool has_statistics = is_stored && !field.empty() && field.back()->type.is_ordered();
    statistics_.push_back(has_statistics ? std::optional(StatisticsColumn(field)) : std::nullopt);
  }
}

std::unique_ptr<Table> DataFiles::OfSplits(const ScanServices& services, const PinnedTable& table,
                                           const ScanRequest& request, std::span<const std::string> splits) {
  auto files = std::make_unique<DataFiles>(services, table, request);
  for (const std::string& split : splits) {
    const DataFile file{.added = &files->of_splits_.emplace_back(ReadSplit(MessageReader(split)))};
    files->may_have_deleted_rows_ |= file.added->deletion_vector.has_value();
    files->Append({&file, 1});
  }
  return files;
}

std::string DataFiles::SaveSplit(size_t file) const { return WriteSplit(*At(file).added); }

FileRange DataFiles::Append(std::span<const DataFile> files) {
  const std::scoped_lock lock(files_mutex_);
  const size_t first = files_.size();
  for (const DataFile& file : files) {
    files_.push_back(file);
    paths_.emplace_back();
  }
  return {.first = first, .end = files_.size()};
}

size_t DataFiles::file_count() const {
  const std::shared_lock lock(files_mutex_);
  return files_.size();
}

const DataFile& DataFiles::At(size_t file) const {
  const std::shared_lock lock(files_mutex_);
  return files_[file];
}

const std::string& DataFiles::Path(size_t file) const {
  const std::shared_lock lock(files_mutex_);
  return paths_[file].Get([&] { return table_.Resolve(files_[file].added->path); });
}

FileInfo DataFiles::Info(size_t file) const {
  const AddedFile& added = *At(file).added;
  return {.size = added.size,
          .rows = added.rows,
          .has_bounds = !added.statistics.empty(),
          .may_have_deleted_rows = added.deletion_vector.has_value(),
          .deleted_rows = added.deletion_vector ? added.deletion_vector->cardinality : 0,
          .is_immutable = true,
          .host_can_read = false};
}

FileVersion DataFiles::Version(size_t file) {
  return services_.store.AssumeVersion(Path(file), At(file).added->size, table_.metadata->id());
}

std::unique_ptr<InputFile> DataFiles::Open(size_t file, const FileVersion& version) {
  return services_.store.Open(Path(file), version);
}

Cell DataFiles::Constant(size_t file, size_t column) {
  if (fields_[column].empty()) {
    return Int128{1};  // The column is the host's own, such as the one that count(*) reads.
  }
  return NamingFile(table_.folder, [&] {
    return ParsePartitionValue(*fields_[column][0], *At(file).added->partition, services_.store);
  });
}

ColumnBounds DataFiles::BoundsIn(const Partition& partition, size_t column) const {
  return IsPartitionColumn(column) ? PartitionValueBounds(*fields_[column][0], partition, services_.store)
                                   : ColumnBounds{};
}

ColumnBounds DataFiles::FileBounds(size_t file, size_t column) const {
  const DataFile& data = At(file);
  const std::optional<StatisticsColumn>& wanted = statistics_[column];
  if (!wanted) {
    return {};
  }
  if (const PackedBounds* packed = data.block != nullptr ? data.block->FindBounds(*wanted) : nullptr) {
    return packed->At(data.row);
  }
  JsonScanner statistics;
  statistics.Parse(data.added->statistics);
  return wanted->Bounds(statistics);
}

int64_t DataFiles::LayoutOf(size_t /*file*/, const parquet::Footer& footer) const { return Calendar(footer).number(); }

std::optional<StoredColumn> DataFiles::Locate(size_t /*file*/, const parquet::Footer& footer, size_t column) const {
  Require(!fields_[column].empty(), "the query asks it for a column that the table lacks");
  return StoredColumn{.plan = LocateField(fields_[column], columns_[column].type, footer)};
}

std::shared_ptr<const RowMask> DataFiles::DeletedRows(size_t file) {
  const AddedFile& added = *At(file).added;
  const auto count_in_footer = [&] {
    const FileVersion version = Version(file);
    return services_.metadata.Footer(Path(file), version, [&] { return Open(file, version); })->rows();
  };
  const uint64_t rows = added.rows ? *added.rows : NamingFile(Path(file), count_in_footer);
  return std::make_shared<const RowMask>(ReadDeletionVector(services_.store, table_.folder, added, rows));
}

}  // namespace winnow::delta
