#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "jni/hadoop_store.hpp"
#include "jni/share.hpp"
#include "jni/spark_columns.hpp"
#include "lake/table.hpp"

namespace winnow::jni {

/// A table that consists of parts of the Parquet files that Spark has listed. See `Piece` in Source.scala.
class ParquetPieces final : public Table {
 public:
  /// `store` and `columns` must outlive the table.
  ParquetPieces(MessageReader& in, HadoopStore& store, const std::vector<ScanColumn>& columns);

  size_t file_count() const override { return pieces_.size(); }
  const std::string& Path(size_t file) const override { return pieces_[file].path; }
  /// Throws if a local file has changed since Spark listed it.
  FileVersion Version(size_t file) override;
  std::unique_ptr<InputFile> Open(size_t file, const FileVersion& version) override;
  std::optional<Scalar> Constant(size_t file, size_t column) override {
    return pieces_[file].partition[partition_key_[column]];
  }

  RowRange RowGroupsOf(size_t file, const parquet::Footer& footer) const override;
  std::optional<StoredColumn> Locate(size_t /*file*/, const parquet::Footer& footer, size_t column) const override {
    return StoredColumn{.plan = reading_.Locate(*footer.schema(), columns_[column])};
  }

 private:
  struct Piece {
    std::string path;
    FileVersion listed;
    Share share;
    Key partition;
  };

  HadoopStore& store_;
  const std::vector<ScanColumn>& columns_;
  SparkReading reading_;
  bool verifies_checksums_;  ///< It applies to local files only, as Hadoop itself checks all others.
  bool reads_dates_;
  std::vector<size_t> partition_key_;  ///< For each column that is a partition key, its index in `Piece::partition`.
  std::vector<Piece> pieces_;
};

}  // namespace winnow::jni
