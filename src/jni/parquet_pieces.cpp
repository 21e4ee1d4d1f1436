#include "jni/parquet_pieces.hpp"

#include <algorithm>
#include <utility>

#include "jni/checksummed_file.hpp"

namespace winnow::jni {

ParquetPieces::ParquetPieces(MessageReader& in, HadoopStore& store, const std::vector<ScanColumn>& columns)
    : store_(store),
      columns_(columns),
      reading_{.is_case_sensitive = in.Flag(), .trusts_dates = in.Flag(), .trusts_int96 = in.Flag()},
      verifies_checksums_(in.Flag()),
      reads_dates_(std::ranges::any_of(columns, [](const ScanColumn& column) {
        return column.source == ScanColumn::Source::kStored && HasDates(column.type);
      })) {
  const std::vector<std::string> keys = in.List([&] { return in.Text(); });
  for (const ScanColumn& column : columns) {
    partition_key_.push_back(std::ranges::find(keys, column.name) - keys.begin());
  }
  pieces_ = in.List([&] {
    return Piece{.path = in.Text(),
                 .listed = HadoopStore::ReadVersion(in),
                 .share = Share::Read(in),
                 .partition = in.Values(/*are_constants=*/true)};
  });
}

FileVersion ParquetPieces::Version(size_t file) {
  const Piece& piece = pieces_[file];
  if (!HadoopStore::IsLocal(piece.path)) {
    return store_.AsSeenByUser(piece.listed);  // The JVM checks it on opening the file.
  }
  FileVersion now = store_.Version(piece.path);
  const int64_t listed_millis = HadoopStore::MillisOf(piece.listed);
  if (now.size != piece.listed.size || (listed_millis != 0 && HadoopStore::MillisOf(now) != listed_millis)) {
    throw FileError(FileError::Kind::kUnreadable, piece.path,
                    "it has changed since Spark listed it. Load the table again, or run REFRESH TABLE");
  }
  return now;
}

std::unique_ptr<InputFile> ParquetPieces::Open(size_t file, const FileVersion& version) {
  auto opened = store_.Open(Path(file), version);
  if (verifies_checksums_ && HadoopStore::IsLocal(Path(file))) {
    return WithHadoopChecksums(std::move(opened), Path(file));
  }
  return opened;
}

RowRange ParquetPieces::RowGroupsOf(size_t file, const parquet::Footer& footer) const {
  if (reads_dates_) {
    reading_.RequireGregorian(footer);
  }
  return pieces_[file].share.RowGroupsIn(footer, pieces_[file].listed.size);
}

}  // namespace winnow::jni
