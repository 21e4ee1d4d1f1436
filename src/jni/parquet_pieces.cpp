#include "jni/parquet_pieces.hpp"

#include <algorithm>

namespace winnow::jni {

ParquetPieces::ParquetPieces(MessageReader& in, HadoopStore& store, const std::vector<ScanColumn>& columns)
    : store_(store),
      columns_(columns),
      reading_{.is_case_sensitive = in.Flag(), .trusts_dates = in.Flag(), .trusts_int96 = in.Flag()},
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
                 .first = in.Size(),
                 .end = in.Size(),
                 .whole = in.Size(),
                 .partition = in.Values()};
  });
}

FileVersion ParquetPieces::Version(size_t file) {
  const Piece& piece = pieces_[file];
  if (!HadoopStore::IsLocal(piece.path)) {
    return piece.listed;  // The JVM checks it on opening the file.
  }
  FileVersion now = store_.Version(piece.path);
  const int64_t listed_millis = HadoopStore::ModifiedMillis(piece.listed);
  if (now.size != piece.listed.size || (listed_millis != 0 && HadoopStore::ModifiedMillis(now) != listed_millis)) {
    throw FileError(FileError::Kind::kUnreadable, piece.path,
                    "it has changed since Spark listed it. Load the table again, or run REFRESH TABLE");
  }
  return now;
}

RowRange ParquetPieces::RowGroupsOf(size_t file, const parquet::Footer& footer) const {
  if (reads_dates_) {
    reading_.RequireGregorian(footer);
  }
  const Piece& piece = pieces_[file];
  const auto first_from = [&](uint64_t share) {
    return static_cast<uint32_t>((UInt128{share} * footer.row_groups().size() + piece.whole - 1) / piece.whole);
  };
  return {.first = first_from(piece.first), .end = first_from(piece.end)};
}

}  // namespace winnow::jni
