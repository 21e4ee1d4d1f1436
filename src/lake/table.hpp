#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "io/file_version.hpp"
#include "io/input_file.hpp"
#include "parquet/metadata/footer.hpp"
#include "parquet/reader/column_plan.hpp"
#include "prune/zone.hpp"
#include "types/row_set.hpp"
#include "types/scalar.hpp"

namespace winnow {

/// A bit for each row of a file.
using RowMask = std::vector<uint64_t>;

/// How a file holds one of a scan's columns.
struct StoredColumn {
  parquet::ColumnPlan plan;
  /// If the column's type has changed since: from a value of the plan's type to the column's. Both are as
  /// `StorageOfBits` has them.
  std::function<Cell(const Cell&)> cast = {};
};

/// Takes a float for the integer with the same bits, which unlike its scalar has the sign of a zero.
inline Storage StorageOfBits(const ColumnType& type) {
  if (type.id == TypeId::kFloat) {
    return Storage::kInt32;
  }
  return type.id == TypeId::kDouble ? Storage::kInt64 : StorageOf(type);
}

/// The files of one scan, in table order. Thread-safe.
class Table {
 public:
  virtual ~Table() = default;

  virtual size_t file_count() const = 0;
  virtual const std::string& Path(size_t file) const = 0;
  /// As the file is now.
  virtual FileVersion Version(size_t file) = 0;
  virtual std::unique_ptr<InputFile> Open(size_t file, const FileVersion& version) = 0;

  /// The value of an ordered column that comes with the file and not from it, such as a partition key.
  virtual Cell Constant(size_t file, size_t column) = 0;

  /// Those of a file's row groups that belong to the scan. Throws `Unsupported` to leave the file to the host.
  virtual RowRange RowGroupsOf(size_t /*file*/, const parquet::Footer& footer) const {
    return {.end = static_cast<uint32_t>(footer.row_groups().size())};
  }

  /// Whether `Locate` finds the columns in a file. If not, the scan finds them by name, in either case.
  virtual bool locates_columns() const { return has_manifests(); }
  /// Files that agree in this and in their Parquet schema hold their columns alike.
  virtual int64_t SchemaId(size_t /*file*/) const { return 0; }
  /// Throws `Unsupported` to leave such files to the host.
  virtual StoredColumn Locate(size_t /*file*/, const parquet::Schema& /*schema*/, size_t /*column*/) const {
    return {};
  }

  /// Whether it knows its files without opening them. Only then is the rest asked for.
  virtual bool has_manifests() const { return false; }
  virtual uint64_t RowCount(size_t /*file*/) const { return 0; }
  /// Of a stored column.
  virtual ColumnBounds Bounds(size_t /*file*/, size_t /*column*/) const { return {}; }

  /// Deleted rows are in a file but not in the table: they were deleted, or a newer version has taken their place.
  virtual bool MayHaveDeletedRows(size_t /*file*/) const { return false; }
  virtual std::shared_ptr<const RowMask> DeletedRows(size_t /*file*/) { return nullptr; }
};

}  // namespace winnow
