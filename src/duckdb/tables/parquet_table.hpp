#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "duckdb/tables/file_table.hpp"
#include "types/sharded.hpp"

namespace winnow::host {

/// The files that the argument of `read_parquet` stands for.
class ParquetTable final : public FileTable, public Table {
 public:
  ParquetTable(db::ClientContext& context, const ScanBindData& data, const db::vector<db::ColumnIndex>& columns);

  const db::OpenFileInfo& info(size_t file) const { return list_->files[file]; }

  void List(const ScanRequest& request, const Predicate& predicate, ScanHost& host, ScanCounters& counters) override;
  Table& files() override { return *this; }
  bool is_remote() const override { return file_count() > 0 && IsUrl(Path(0)); }
  bool has_unlisted_folders() const override { return has_unlisted_folders_; }
  db::Value ConstantValue(size_t file, size_t column) override;

  size_t file_count() const override { return list_->files.size(); }
  const std::string& Path(size_t file) const override { return info(file).path; }
  FileVersion Version(size_t file) override;
  std::unique_ptr<InputFile> Open(size_t file, const FileVersion& version) override;
  std::optional<Scalar> Constant(size_t file, size_t column) override;
  int64_t LayoutOf(size_t file, const parquet::Footer& footer) const override;

 private:
  struct HiveValue {
    db::Value value;
    std::optional<Scalar> scalar;
  };

  using HiveValues = std::map<std::pair<std::string_view, size_t>, HiveValue>;  ///< By folder and column.

  const HiveValue& HiveValueOf(size_t file, size_t column);

  db::ClientContext& context_;
  const ScanBindData& data_;
  std::shared_ptr<const FileList> list_;
  std::vector<const std::string*> hive_keys_;  ///< For each column, its Hive key or null.
  bool has_unlisted_folders_ = false;
  bool has_geometry_ = false;
  Lazy<std::string> reference_systems_;  ///< Those of the first file.

  Sharded<HiveValues> hive_values_;
};

/// Returns the Hive key that a column of the bound table holds, or null.
const std::string* HiveKeyOf(const ScanBindData& data, db::column_t id);

}  // namespace winnow::host
