#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/file_version.hpp"
#include "io/input_file.hpp"
#include "io/io_task.hpp"
#include "parquet/metadata/footer.hpp"
#include "parquet/reader/column_plan.hpp"
#include "prune/zone.hpp"
#include "types/row_set.hpp"
#include "types/scalar.hpp"

namespace winnow {

/// A bit for each row of a file, by the row's number in it.
using RowMask = std::vector<uint64_t>;

/// How a file holds one of a scan's columns.
struct StoredColumn {
  parquet::ColumnPlan plan;
  /// Set if the column's type has changed since the file was written. It turns a value of the plan's type into one of
  /// the column's. Both are held as `StorageOfBits` says.
  std::function<Cell(const Cell&)> cast = {};
};

/// Treats a float as the integer with the same bits, which unlike its `Scalar` keeps the sign of a zero.
inline Storage StorageOfBits(const ColumnType& type) {
  if (type.id == TypeId::kFloat) {
    return Storage::kInt32;
  }
  return type.id == TypeId::kDouble ? Storage::kInt64 : StorageOf(type);
}

/// What a table knows of one of its files without opening it. The defaults know nothing, and suit a plain Parquet file.
struct FileInfo {
  std::optional<uint64_t> size = {};
  /// Includes the deleted rows. A scan answers `count(*)` from it, and fails if the file's footer has another number.
  std::optional<uint64_t> rows = {};
  bool has_bounds = false;             ///< Whether it is worth asking for `Table::FileBounds`.
  bool may_have_deleted_rows = false;  ///< If so, the scan asks for `Table::DeletedRows`.
  /// How many of `rows` are deleted, if the table knows that without reading which.
  std::optional<uint64_t> deleted_rows = {};
  /// No other file will ever take its name, so the scan needn't hold it open.
  bool is_immutable = false;
  /// Whether the host's own Parquet reader would give the right rows. If not, a file that Winnow can't read is an
  /// error.
  bool host_can_read = true;

  /// Whether a top-N can rank the file without its footer.
  bool is_described() const { return rows && has_bounds; }
};

/// Some files of a table, by their numbers.
struct FileRange {
  size_t first = 0;
  size_t end = 0;
};

/// A manifest whose files a table has yet to list.
struct UnlistedManifest {
  size_t number = 0;
  uint64_t files = 0;  ///< How many it may add, at most.
};

/// The files of one run of one scan. Columns are numbered as in that scan's request.
///
/// A table is a tree of zones that is opened only as far as the query needs: manifests, their files, and the files' row
/// groups. Plain Parquet has no manifests, and has all its files from the start. A table format may start with no
/// files, and add them when the scan asks for a manifest's. A file keeps its number, and all that a call returns by
/// reference lasts as long as the table.
///
/// Any thread may call it at any time. It reports a file that can't be read by throwing a `FileError`.
class Table {
 public:
  virtual ~Table() = default;

  /// Returns how many files have been listed so far. They are numbered from 0.
  virtual size_t file_count() const = 0;
  /// Returns the number to report as `files_total`, which includes the files that were pruned or never listed.
  virtual uint64_t total_file_count() const { return file_count(); }

  virtual const std::string& Path(size_t file) const = 0;
  virtual FileInfo Info(size_t /*file*/) const { return {}; }
  /// Returns the version that the file has now. Its footer is cached under that.
  virtual FileVersion Version(size_t file) = 0;
  /// Opens that version of the file, or throws `FileChanged`.
  virtual std::unique_ptr<InputFile> Open(size_t file, const FileVersion& version) = 0;

  /// Returns the value of a column that is a file constant, such as a partition key. A float is a `FloatConstant`.
  virtual Cell Constant(size_t file, size_t column) = 0;
  /// Returns what the table's metadata says of a stored column's values in a file. Deleted rows may lie outside.
  virtual ColumnBounds FileBounds(size_t /*file*/, size_t /*column*/) const { return {}; }

  /// Returns the row groups of a file that belong to the scan. Throws `Unsupported` to leave the file to the host.
  virtual RowRange RowGroupsOf(size_t /*file*/, const parquet::Footer& footer) const {
    return {.end = static_cast<uint32_t>(footer.row_groups().size())};
  }

  /// `Locate` is asked once for all files that agree in this number and in their Parquet schema.
  virtual int64_t LayoutOf(size_t /*file*/, const parquet::Footer& /*footer*/) const { return 0; }
  /// Finds a stored column in a file, usually with `parquet::MatchColumn`. The result may point into its schema. If it
  /// gives nothing, the scan finds the column as DuckDB does, by name. Throws `Unsupported` to leave the file to the
  /// host.
  virtual std::optional<StoredColumn> Locate(size_t /*file*/, const parquet::Footer& /*footer*/,
                                             size_t /*column*/) const {
    return std::nullopt;
  }

  /// Deleted rows are in a file but not in the table: a deletion vector marks them, or a newer version has replaced
  /// them. This must be true if any file may have some, whether it has been listed or not.
  virtual bool may_have_deleted_rows() const { return false; }
  /// Is asked once a row of the file has passed the scan's cheap filters, as the answer may take a merge.
  virtual std::shared_ptr<const RowMask> DeletedRows(size_t /*file*/) { return nullptr; }

  /// Returns, in table order, the manifests that `ListFiles` has not been given and that may hold wanted rows.
  virtual std::vector<UnlistedManifest> UnlistedManifests() const { return {}; }
  /// Returns bounds that hold for a column in all files of a manifest. The column may be stored or a file constant.
  virtual ColumnBounds ManifestBounds(size_t /*manifest*/, size_t /*column*/) const { return {}; }
  /// Adds the live files of these manifests, and returns their numbers. It may add those of other manifests too, but no
  /// file twice. Given all manifests at once, it adds the files in table order. `pool` is null unless the table is
  /// remote.
  virtual FileRange ListFiles(std::span<const size_t> /*manifests*/, IoPool* /*pool*/) { return {}; }

  /// Lists whatever has not been listed yet.
  void ListAllFiles(IoPool* pool) {
    std::vector<size_t> manifests;
    for (const UnlistedManifest& manifest : UnlistedManifests()) {
      manifests.push_back(manifest.number);
    }
    if (!manifests.empty()) {
      ListFiles(manifests, pool);
    }
  }
};

}  // namespace winnow
