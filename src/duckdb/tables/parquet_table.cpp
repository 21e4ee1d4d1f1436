#include "duckdb/tables/parquet_table.hpp"

#include <algorithm>
#include <utility>

#include "duckdb/files/file_access.hpp"
#include "duckdb/files/footers.hpp"
#include "duckdb/files/hive_bounds.hpp"
#include "duckdb/vectors/type_map.hpp"

namespace winnow::host {
namespace {

using Reader = db::MultiFileReader;

/// The id of the hidden column with the row group's number. DuckDB declares it only in the Parquet extension's headers.
constexpr db::column_t kRowGroupNumberId = 9'223'372'036'854'775'820U;

ScanColumn::Source SourceOf(const db::ColumnIndex& index, const db::MultiFileBindData& stock) {
  const db::column_t id = index.GetPrimaryIndex();
  if (id == Reader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER || stock.reader_bind.file_row_number_idx == id) {
    return ScanColumn::Source::kRowNumber;
  }
  if (id == kRowGroupNumberId) {
    return ScanColumn::Source::kRowGroupNumber;
  }
  return index.IsVirtualColumn() || stock.IsGeneratedColumn(id) ? ScanColumn::Source::kFileConstant
                                                                : ScanColumn::Source::kStored;
}

/// Lets each reader of a scan use the one open file to which the plan is tied.
class SharedFile final : public InputFile {
 public:
  explicit SharedFile(std::shared_ptr<InputFile> file) : file_(std::move(file)) {}

  uint64_t size() const override { return file_->size(); }
  uint64_t request_cost() const override { return file_->request_cost(); }
  void Read(ByteRange range, uint8_t* out) override { file_->Read(range, out); }

 private:
  std::shared_ptr<InputFile> file_;
};

}  // namespace

const std::string* HiveKeyOf(const ScanBindData& data, db::column_t id) {
  if (!data.stock) {
    return nullptr;
  }
  for (const db::HivePartitioningIndex& key : data.stock->reader_bind.hive_partitioning_indexes) {
    if (key.index == id) {
      return &key.value;
    }
  }
  return nullptr;
}

ParquetTable::ParquetTable(db::ClientContext& context, const ScanBindData& data,
                           const db::vector<db::ColumnIndex>& columns)
    : context_(context), data_(data), list_(data.list) {
  const db::MultiFileBindData& stock = *data.stock;
  for (const db::ColumnIndex& index : columns) {
    const db::column_t id = index.GetPrimaryIndex();
    const ScanColumn::Source source = SourceOf(index, stock);
    if (index.IsVirtualColumn()) {
      AddColumn(index, id == kWeightColumn ? db::LogicalType::BIGINT : stock.virtual_columns.at(id).type, "", source);
    } else {
      AddColumn(index, stock.types[id],
                source == ScanColumn::Source::kStored ? stock.names[id].GetIdentifierName() : "", source);
    }
    hive_keys_.push_back(HiveKeyOf(data, id));
    has_geometry_ |= db::TypeVisitor::Contains(types_.back(), db::LogicalTypeId::GEOMETRY);
  }
}

void ParquetTable::List(const ScanRequest& request, const Predicate& predicate, ScanHost& /*host*/,
                        ScanCounters& /*counters*/) {
  if (!data_.tree) {
    return;
  }
  std::vector<bool> wanted;
  const bool numbers_files = std::ranges::count(ids_, Reader::COLUMN_IDENTIFIER_FILE_INDEX) > 0;
  if (!numbers_files && request.rules.Has(Rule::kPartitionValues)) {
    wanted = FindWantedFolders(data_.tree->folders()->files.size(), request.columns, predicate, [&](size_t column) {
      const std::string* key = column < hive_keys_.size() ? hive_keys_[column] : nullptr;
      return key == nullptr ? nullptr : FindHiveBounds(context_, data_, *key);
    });
  }
  has_unlisted_folders_ = std::ranges::find(wanted, false) != wanted.end();
  list_ = has_unlisted_folders_ ? data_.tree->List(context_, wanted) : data_.tree->ListAll(context_);
  wanted.resize(data_.tree->folders()->files.size(), true);
  data_.tree->RequireFolders(wanted, *list_);
}

const ParquetTable::HiveValue& ParquetTable::HiveValueOf(size_t file, size_t column) {
  const std::string& path = Path(file);
  const std::string_view folder = FolderOf(path);
  return *hive_values_.With(std::hash<std::string_view>()(folder), [&](HiveValues& known) {
    auto found = known.find({folder, column});
    if (found == known.end()) {
      const std::string& key = *hive_keys_[column];
      const db::Value value =
          data_.stock->file_options.GetHivePartitionValue(db::HivePartitioning::Parse(path).at(key), key, context_);
      const ColumnType& type = columns_[column].type;
      Cell scalar = type.is_ordered() ? ToScalar(value) : std::nullopt;
      if (scalar && type.is_float()) {
        scalar = FloatConstant(value.GetValue<double>());
      }
      found = known.try_emplace({folder, column}, HiveValue{.value = value, .scalar = scalar}).first;
    }
    return &found->second;
  });
}

db::Value ParquetTable::ConstantValue(size_t file, size_t column) {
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

std::optional<Scalar> ParquetTable::Constant(size_t file, size_t column) {
  return hive_keys_[column] != nullptr ? HiveValueOf(file, column).scalar : ToScalar(ConstantValue(file, column));
}

/// DuckDB refuses to mix some reference systems, and only it knows which descriptions mean the same.
int64_t ParquetTable::LayoutOf(size_t /*file*/, const parquet::Footer& footer) const {
  const auto of_first_file = [&] {
    const auto first = TryReadFooter(context_, data_.list->files.front());
    return first ? parquet::DescribeReferenceSystems(*first->footer) : "";
  };
  if (has_geometry_ && parquet::DescribeReferenceSystems(footer) != reference_systems_.Get(of_first_file)) {
    throw Unsupported("it describes the reference systems of its geometries otherwise than the first file");
  }
  return 0;
}

FileVersion ParquetTable::Version(size_t file) {
  return data_.tied_file && data_.only_file ? data_.only_file->version : VersionOf(context_, info(file));
}

std::unique_ptr<InputFile> ParquetTable::Open(size_t file, const FileVersion& version) {
  return data_.tied_file ? std::make_unique<SharedFile>(data_.tied_file) : OpenFile(context_, info(file), version);
}

}  // namespace winnow::host
