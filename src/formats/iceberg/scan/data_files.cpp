#include "formats/iceberg/scan/data_files.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "formats/iceberg/scan/splits.hpp"
#include "formats/iceberg/scan/stored_columns.hpp"

namespace winnow::iceberg {
namespace {

bool IsPartitionValue(const Field& field, const PartitionSpec& spec) {
  return spec.FindIdentity(field) ||
         std::ranges::any_of(field.children, [&](const Field& child) { return IsPartitionValue(child, spec); });
}

}  // namespace

DataFiles::DataFiles(const ScanServices& services, const PinnedTable& table, const ScanRequest& request)
    : store_(table, services.store),
      scan_{
          {.store = store_.get(), .host = services.host, .metadata = services.metadata, .counters = services.counters},
          table,
          request.rules,
          request.reliance},
      columns_(request.columns),
      deleted_rows_(scan_) {
  for (const ScanColumn& column : columns_) {
    const bool is_stored = column.source == ScanColumn::Source::kStored;
    const bool is_tables = is_stored || (column.is_file_constant() && !column.name.empty());
    const FieldPath& field =
        fields_.emplace_back(is_tables ? table.version.schema->Find(column.name, column.fields) : FieldPath());
    for (const PartitionSpec& spec : table.metadata->specs()) {
      takes_values_from_partitions_ |= is_stored && !field.empty() && IsPartitionValue(*field.back(), spec);
    }
  }
}

FileRange DataFiles::Append(std::vector<DataFile> files) {
  const std::scoped_lock lock(files_mutex_);
  const size_t first = files_.size();
  for (DataFile& file : files) {
    if (!file.deletes.empty()) {
      may_have_deleted_rows_ = true;
    }
    files_.push_back(std::move(file));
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
  return paths_[file].Get([&] { return scan_.table.Resolve(files_[file].entry->path); });
}

FileInfo DataFiles::Info(size_t file) const {
  const DataFile& data = At(file);
  return {.size = data.entry->size,
          .rows = data.entry->rows,
          .has_bounds = true,
          .may_have_deleted_rows = !data.deletes.empty(),
          .is_immutable = true,
          .host_can_read = false};
}

FileVersion DataFiles::Version(size_t file) { return scan_.table.VersionOf(scan_.store, Path(file), *At(file).entry); }

std::unique_ptr<InputFile> DataFiles::Open(size_t file, const FileVersion& version) {
  return scan_.store.Open(Path(file), version);
}

Cell DataFiles::Constant(size_t file, size_t column) {
  if (fields_[column].empty()) {
    return Int128{1};  // The column is the host's own, such as the one that count(*) reads.
  }
  const Partition& partition = *At(file).entry->partition;
  const auto place = scan_.table.metadata->SpecOf(partition.spec_id).FindIdentity(*fields_[column].back());
  return place ? partition.values[*place] : std::nullopt;
}

ColumnBounds DataFiles::BoundsIn(const Partition& partition, size_t column) const {
  if (fields_[column].empty() || !scan_.rules.Has(Rule::kPartitionValues)) {
    return {};
  }
  const PartitionSpec& spec = scan_.table.metadata->SpecOf(partition.spec_id);
  return spec.SourceBounds(*fields_[column].back(), [&](size_t place) { return partition.Bounds(spec, place); });
}

ColumnBounds DataFiles::FileBounds(size_t file, size_t column) const {
  const ContentFile& entry = *At(file).entry;
  ColumnBounds bounds = BoundsIn(*entry.partition, column);
  if (!fields_[column].empty() && !bounds.is_constant()) {
    bounds.Narrow(scan_.BoundsOf(entry, fields_[column]));
  }
  return bounds;
}

/// A file that lacks a partition's source column has the partition's value in it, so no other can share its plan.
int64_t DataFiles::LayoutOf(size_t file, const parquet::Footer& /*footer*/) const {
  return takes_values_from_partitions_ ? static_cast<int64_t>(file) : 0;
}

std::optional<StoredColumn> DataFiles::Locate(size_t file, const parquet::Footer& footer, size_t column) const {
  Require(!fields_[column].empty(), "the query asks it for a column that the table lacks");
  const Partition& partition = *At(file).entry->partition;
  return LocateField(fields_[column], columns_[column].type,
                     {.schema = *footer.schema(),
                      .names = scan_.table.metadata->name_mapping(),
                      .spec = &scan_.table.metadata->SpecOf(partition.spec_id),
                      .partition = &partition});
}

std::shared_ptr<const RowMask> DataFiles::DeletedRows(size_t file) {
  return std::make_shared<const RowMask>(deleted_rows_.Find(At(file)));
}

std::string DataFiles::SaveSplit(size_t file) const { return WriteSplit(At(file)); }

}  // namespace winnow::iceberg
