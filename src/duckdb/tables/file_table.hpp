#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "duckdb/bind/scan_bind_data.hpp"
#include "scan/scan_context.hpp"

namespace winnow::host {

/// The files and columns of one run of a bound scan.
class FileTable {
 public:
  virtual ~FileTable() = default;

  const std::vector<ScanColumn>& columns() const { return columns_; }
  const db::vector<db::LogicalType>& types() const { return types_; }
  /// `column` may be one of those that `ScanColumns` adds.
  bool IsConstant(size_t column) const { return column < columns_.size() && columns_[column].is_file_constant(); }
  bool IsWeight(size_t column) const { return ids_[column] == kWeightColumn; }

  /// Settles the files, and may leave out those in which no row passes `predicate`. Comes before all that follows.
  virtual void List(const ScanRequest& request, const Predicate& predicate, ScanHost& host, ScanCounters& counters) = 0;
  virtual Table& files() = 0;
  /// Whether the files are so far away that they are best read ahead, by a pool of threads.
  virtual bool is_remote() const = 0;
  /// Whether there are more files, in folders that the filters rule out.
  virtual bool has_unlisted_folders() const { return false; }
  /// Of a column that `IsConstant`: a partition key, the file's name or number, the dummy that `count(*)` reads, or
  /// the weight of a row that stands for itself.
  virtual db::Value ConstantValue(size_t file, size_t column) = 0;

 protected:
  /// A stored column has a name.
  void AddColumn(const db::ColumnIndex& index, const db::LogicalType& type, std::string name,
                 ScanColumn::Source source);

  std::vector<db::column_t> ids_;
  db::vector<db::LogicalType> types_;
  std::vector<ScanColumn> columns_;
};

}  // namespace winnow::host
