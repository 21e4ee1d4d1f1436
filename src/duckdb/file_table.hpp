#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "duckdb/scan_bind_data.hpp"
#include "lake/table.hpp"

namespace winnow::host {

/// The files and columns of one run of a bound scan.
class FileTable final : public Table {
 public:
  FileTable(db::ClientContext& context, const ScanBindData& data, const db::vector<db::ColumnIndex>& columns);

  /// Replaces the files that were listed at bind. Comes before the scan.
  void SetFiles(std::shared_ptr<const FileList> list);
  const db::OpenFileInfo& info(size_t file) const { return list_->files[file]; }

  const std::vector<ScanColumn>& columns() const { return columns_; }
  const db::vector<db::LogicalType>& types() const { return types_; }
  /// `column` may be one of those that `ScanColumns` adds.
  bool IsConstant(size_t column) const { return column < columns_.size() && columns_[column].is_file_constant(); }
  bool IsHiveKey(size_t column) const { return column < columns_.size() && hive_keys_[column] != nullptr; }
  bool NumbersFiles() const { return std::ranges::count(ids_, db::MultiFileReader::COLUMN_IDENTIFIER_FILE_INDEX) > 0; }
  bool IsWeight(size_t column) const { return ids_[column] == kWeightColumn; }
  /// Of a column that `IsConstant`: a Hive key, the file's name or number, the dummy that `count(*)` reads, or the
  /// weight of a row that stands for itself.
  db::Value ConstantValue(size_t file, size_t column);

  size_t file_count() const override { return list_->files.size(); }
  const std::string& Path(size_t file) const override { return info(file).path; }
  FileVersion Version(size_t file) override;
  std::unique_ptr<parquet::InputFile> Open(size_t file, const FileVersion& version) override;
  std::optional<Scalar> Constant(size_t file, size_t column) override;

 private:
  struct HiveValue {
    db::Value value;
    std::optional<Scalar> scalar;
  };

  ScanColumn Describe(const db::ColumnIndex& index, const db::LogicalType& type) const;
  const HiveValue& HiveValueOf(size_t file, size_t column);

  db::ClientContext& context_;
  const ScanBindData& data_;
  std::shared_ptr<const FileList> list_;
  std::vector<db::column_t> ids_;
  db::vector<db::LogicalType> types_;
  std::vector<ScanColumn> columns_;
  std::vector<const std::string*> hive_keys_;  ///< By column; null for the others.

  std::mutex mutex_;
  std::vector<std::unordered_map<std::string_view, HiveValue>> hive_values_;  ///< By column, then folder.
};

/// The Hive key that a column of the bound table holds, or null.
const std::string* HiveKeyOf(const ScanBindData& data, db::column_t id);

}  // namespace winnow::host
