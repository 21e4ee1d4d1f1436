#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "duckdb/bind/scan_bind_data.hpp"
#include "scan/scan_context.hpp"

namespace winnow::host {

/// The files and columns of one run of a bound scan, in DuckDB's types. A subclass's constructor calls `AddColumn` for
/// each of the scan's columns, in order. The plan rules also make one just to look at its columns, so a constructor
/// should read no file.
///
/// `List` is called once, on one thread. After that any thread may call the rest. A file or folder that can't be read
/// is reported by throwing a `FileError`.
class FileTable {
 public:
  virtual ~FileTable() = default;

  const std::vector<ScanColumn>& columns() const { return columns_; }
  const db::vector<db::LogicalType>& types() const { return types_; }
  /// `column` may be one of those that `ScanColumns` adds.
  bool IsConstant(size_t column) const { return column < columns_.size() && columns_[column].is_file_constant(); }
  bool IsWeight(size_t column) const { return ids_[column] == kWeightColumn; }

  /// Chooses the files, and may leave out those in which no row passes `predicate`. It must be called before any of the
  /// functions below. `host` and `counters` stay valid while the scan runs.
  virtual void List(const ScanRequest& request, const Predicate& predicate, ScanHost& host, ScanCounters& counters) = 0;
  /// Returns the files as the core sees them. The result lasts as long as this object.
  virtual Table& files() = 0;
  /// Whether the files are so far away that they are best read ahead, by a pool of threads.
  virtual bool is_remote() const = 0;
  /// Whether there are more files, in folders that the filters rule out.
  virtual bool has_unlisted_folders() const { return false; }
  /// Returns a file's value in a column that `IsConstant`: a partition key, the file's name or number, the dummy that
  /// `count(*)` reads, or the weight 1 of a row that stands for itself.
  virtual db::Value ConstantValue(size_t file, size_t column) = 0;

 protected:
  /// Adds the next column. `name` may be empty unless the column is stored.
  void AddColumn(const db::ColumnIndex& index, const db::LogicalType& type, std::string name,
                 ScanColumn::Source source);

  std::vector<db::column_t> ids_;
  db::vector<db::LogicalType> types_;
  std::vector<ScanColumn> columns_;
};

}  // namespace winnow::host
