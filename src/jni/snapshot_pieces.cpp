#include "jni/snapshot_pieces.hpp"

#include <algorithm>
#include <map>

namespace winnow::jni {

std::unique_ptr<Table> SnapshotPieces::Read(MessageReader& in, const TableSnapshot& snapshot,
                                            const ScanServices& services, const ScanRequest& request) {
  const auto splits = in.List([&] { return in.Text(); });
  const auto paths = in.List([&] { return in.Text(); });
  auto table = std::make_unique<SnapshotPieces>();
  table->pieces_ = in.List([&] { return Piece{.file = in.Size(), .share = Share::Read(in)}; });
  if (splits.empty()) {
    return nullptr;
  }
  table->files_ = snapshot.OpenSplits(services, request, splits, paths);
  // A format may give its files in another order, and may have one path twice.
  std::multimap<std::string_view, size_t> by_path;
  for (size_t file = 0; file < table->files_->file_count(); ++file) {
    by_path.emplace(table->files_->Path(file), file);
  }
  std::vector<size_t> numbers;
  for (const std::string& path : paths) {
    const auto found = by_path.lower_bound(path);
    if (found == by_path.end() || found->first != path) {
      throw FileError(FileError::Kind::kUnreadable, path, "it is in none of its task's splits");
    }
    numbers.push_back(by_path.extract(found).mapped());
  }
  for (Piece& piece : table->pieces_) {
    piece.file = numbers.at(piece.file);
  }
  return table;
}

FileInfo SnapshotPieces::Info(size_t piece) const {
  FileInfo info = files_->Info(FileOf(piece));
  if (!pieces_[piece].share.is_whole()) {
    info.rows = info.deleted_rows = std::nullopt;  // They are the whole file's.
  }
  return info;
}

RowRange SnapshotPieces::RowGroupsOf(size_t piece, const parquet::Footer& footer) const {
  const RowRange own = files_->RowGroupsOf(FileOf(piece), footer);
  const RowRange shared = pieces_[piece].share.RowGroupsIn(footer, files_->Info(FileOf(piece)).size.value_or(0));
  const uint32_t first = std::max(own.first, shared.first);
  return {.first = first, .end = std::max(first, std::min(own.end, shared.end))};
}

}  // namespace winnow::jni
