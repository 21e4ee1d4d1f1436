#pragma once

#include <memory>
#include <vector>

#include "formats/table_format.hpp"
#include "jni/share.hpp"

namespace winnow::jni {

/// A task's parts of the files of a table format. Each piece counts as a file of its own.
class SnapshotPieces final : public Table {
 public:
  /// Reads what `SnapshotLayout.write` has written. Returns null if there are no pieces.
  static std::unique_ptr<Table> Read(MessageReader& in, const TableSnapshot& snapshot, const ScanServices& services,
                                     const ScanRequest& request);

  size_t file_count() const override { return pieces_.size(); }
  const std::string& Path(size_t piece) const override { return files_->Path(FileOf(piece)); }
  FileInfo Info(size_t piece) const override;
  FileVersion Version(size_t piece) override { return files_->Version(FileOf(piece)); }
  std::unique_ptr<InputFile> Open(size_t piece, const FileVersion& version) override {
    return files_->Open(FileOf(piece), version);
  }
  Cell Constant(size_t piece, size_t column) override { return files_->Constant(FileOf(piece), column); }
  ColumnBounds FileBounds(size_t piece, size_t column) const override {
    return files_->FileBounds(FileOf(piece), column);
  }
  RowRange RowGroupsOf(size_t piece, const parquet::Footer& footer) const override;
  int64_t LayoutOf(size_t piece, const parquet::Footer& footer) const override {
    return files_->LayoutOf(FileOf(piece), footer);
  }
  std::optional<StoredColumn> Locate(size_t piece, const parquet::Footer& footer, size_t column) const override {
    return files_->Locate(FileOf(piece), footer, column);
  }
  bool may_have_deleted_rows() const override { return files_->may_have_deleted_rows(); }
  std::shared_ptr<const RowMask> DeletedRows(size_t piece) override { return files_->DeletedRows(FileOf(piece)); }

 private:
  struct Piece {
    size_t file = 0;
    Share share;
  };

  size_t FileOf(size_t piece) const { return pieces_[piece].file; }

  std::unique_ptr<Table> files_;
  std::vector<Piece> pieces_;
};

}  // namespace winnow::jni
