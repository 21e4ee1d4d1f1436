#include "duckdb/file_table.hpp"

#include "duckdb/file_access.hpp"
#include "duckdb/type_map.hpp"

namespace winnow::host {
namespace {

using Reader = db::MultiFileReader;

/// DuckDB declares it in the Parquet extension's own headers.
constexpr db::column_t kRowGroupNumberId = 9'223'372'036'854'775'820U;

/// DuckDB lists the fields of a struct that the query uses, unless it uses the whole.
void MarkUnusedFields(const db::ColumnIndex& index, ColumnType& type) {
  if (type.id != TypeId::kStruct || !index.HasChildren()) {
    return;
  }
  std::vector<int> uses(type.children.size());
  for (const db::ColumnIndex& child : index.GetChildIndexes()) {
    ++uses[child.GetPrimaryIndex()];
  }
  for (size_t i = 0; i < uses.size(); ++i) {
    type.children[i].is_used = uses[i] > 0;
  }
  for (const db::ColumnIndex& child : index.GetChildIndexes()) {
    if (uses[child.GetPrimaryIndex()] == 1) {
      MarkUnusedFields(child, type.children[child.GetPrimaryIndex()]);
    }
  }
}

}  // namespace

const std::string* HiveKeyOf(const ScanBindData& data, db::column_t id) {
  for (const db::HivePartitioningIndex& key : data.stock->reader_bind.hive_partitioning_indexes) {
    if (key.index == id) {
      return &key.value;
    }
  }
  return nullptr;
}

FileTable::FileTable(db::ClientContext& context, const ScanBindData& data, const db::vector<db::ColumnIndex>& columns)
    : context_(context), data_(data), list_(data.list), hive_values_(columns.size()) {
  for (const db::ColumnIndex& index : columns) {
    const db::column_t id = index.GetPrimaryIndex();
    ids_.push_back(id);
    if (id == kWeightColumn) {
      types_.push_back(db::LogicalType::BIGINT);
    } else {
      types_.push_back(index.IsVirtualColumn() ? data.stock->virtual_columns.at(id).type : data.stock->types[id]);
    }
    columns_.push_back(Describe(index, types_.back()));
    hive_keys_.push_back(HiveKeyOf(data, id));
  }
}

void FileTable::SetFiles(std::shared_ptr<const FileList> list) {
  for (auto& values : hive_values_) {
    values.clear();
  }
  list_ = std::move(list);
}

ScanColumn FileTable::Describe(const db::ColumnIndex& index, const db::LogicalType& type) const {
  const db::MultiFileBindData& stock = *data_.stock;
  const db::column_t id = index.GetPrimaryIndex();
  ScanColumn column{.name = {}, .type = ToColumnType(type)};
  if (id == Reader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER || stock.reader_bind.file_row_number_idx == id) {
    column.source = ScanColumn::Source::kRowNumber;
  } else if (id == kRowGroupNumberId) {
    column.source = ScanColumn::Source::kRowGroupNumber;
  } else if (index.IsVirtualColumn() || stock.IsGeneratedColumn(id)) {
    column.source = ScanColumn::Source::kFileConstant;
  } else {
    column.name = stock.names[id].GetIdentifierName();
    MarkUnusedFields(index, column.type);
  }
  return column;
}

const FileTable::HiveValue& FileTable::HiveValueOf(size_t file, size_t column) {
  const std::string& path = Path(file);
  const std::string_view folder = std::string_view(path).substr(0, path.find_last_of("/\\") + 1);
  const std::scoped_lock lock(mutex_);
  auto known = hive_values_[column].find(folder);
  if (known == hive_values_[column].end()) {
    const std::string& key = *hive_keys_[column];
    const db::Value value =
        data_.stock->file_options.GetHivePartitionValue(db::HivePartitioning::Parse(path).at(key), key, context_);
    const auto scalar = columns_[column].type.is_ordered() ? ToScalar(value) : std::nullopt;
    known = hive_values_[column].emplace(folder, HiveValue{.value = value, .scalar = scalar}).first;
  }
  return known->second;
}

db::Value FileTable::ConstantValue(size_t file, size_t column) {
  if (hive_keys_[column] != nullptr) {
    return HiveValueOf(file, column).value;
  }
  if (IsWeight(column)) {
    return db::Value::BIGINT(1);
  }
  if (ids_[column] == Reader::COLUMN_IDENTIFIER_FILE_INDEX) {
    return db::Value::UBIGINT(file);
  }
  return ids_[column] == db::COLUMN_IDENTIFIER_EMPTY ? db::Value::BOOLEAN(false) : db::Value(Path(file));
}

std::optional<Scalar> FileTable::Constant(size_t file, size_t column) {
  return hive_keys_[column] != nullptr ? HiveValueOf(file, column).scalar : ToScalar(ConstantValue(file, column));
}

FileVersion FileTable::Version(size_t file) { return VersionOf(context_, info(file)); }

std::unique_ptr<parquet::InputFile> FileTable::Open(size_t file, const FileVersion& version) {
  return OpenFile(context_, info(file), version);
}

}  // namespace winnow::host
