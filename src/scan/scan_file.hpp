#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "parquet/footer.hpp"
#include "prune/zone.hpp"
#include "scan/scan_context.hpp"

namespace winnow {

/// One version of a table's file, opened when it is first read. It counts the bytes.
class CountedFile final : public parquet::InputFile {
 public:
  CountedFile(ScanContext& context, size_t file, FileVersion version)
      : context_(context), file_(file), version_(std::move(version)) {}

  uint64_t size() const override { return version_.size; }
  void Read(parquet::ByteRange range, uint8_t* out) override;
  uint64_t request_cost() const override {
    return context_.read_ahead() != nullptr ? parquet::kRemoteRequestCost : Opened().request_cost();
  }

 private:
  parquet::InputFile& Opened() const;

  ScanContext& context_;
  size_t file_;
  FileVersion version_;
  Lazy<std::unique_ptr<parquet::InputFile>> opened_;
};

/// A file whose footer a scan has read, and the tally of its row groups. It holds no descriptor. Thread-safe.
class ScanFile {
 public:
  /// Throws `Unsupported` if the file must be left to the host.
  ScanFile(ScanContext& context, size_t index);

  ScanContext& context() const { return context_; }
  size_t index() const { return index_; }
  const std::string& path() const { return context_.table.Path(index_); }
  const FileVersion& version() const { return version_; }
  const parquet::Footer& footer() const { return *footer_; }
  const parquet::ColumnPlan& plan(size_t column) const { return stored(column).plan; }
  const StoredColumn& stored(size_t column) const { return match_->columns[column]; }
  /// Whether the file has other values than the column, so that its bounds and dictionaries say nothing of it.
  bool IsTranslated(size_t column) const;
  /// Of a file that may have some. They are found when first asked for.
  const RowMask& DeadRows() const;

  /// Null unless the column is flat, and stored as it is.
  const parquet::ColumnChunk* Chunk(size_t row_group, size_t column) const;
  /// Of a flat column, or of the elements of a list of flat values.
  ColumnBounds Bounds(size_t row_group, size_t column) const;

  /// See `FetchedRanges`. Only for a remote file.
  void Fetch(size_t row_group, std::vector<parquet::ByteRange> ranges);
  FetchedRanges& fetched() { return fetched_; }

  /// Credits a rule with a row group of which no row is decoded.
  void CountAsSkipped(size_t row_group, Rule rule);
  /// Credits a rule with a run of pages within a row group, or with the rest of one that was begun.
  void CountPagesAsSkipped(size_t row_group, Rule rule, uint64_t rows, bool is_whole_run = true);
  /// Each row group with rows ends in this.
  void Finish(size_t row_group);

  /// Notes that a page of the row group was decoded, and says whether it was the first.
  bool MarkRead(size_t row_group);

 private:
  ScanContext& context_;
  size_t index_;
  FileVersion version_;
  std::shared_ptr<const parquet::Footer> footer_;
  const SchemaMatch* match_;

  Lazy<std::shared_ptr<const RowMask>> dead_rows_;
  FetchedRanges fetched_;

  std::atomic<int64_t> rows_skipped_ = 0;
  std::mutex read_mutex_;
  std::vector<bool> was_read_;
};

/// A row group that its bounds didn't rule out.
struct RowGroupTask {
  std::shared_ptr<ScanFile> file;
  size_t row_group = 0;
  Proofs proofs;

  uint32_t rows() const { return file->footer().row_groups()[row_group].rows; }
  ColumnBounds Bounds(size_t column) const { return file->Bounds(row_group, column); }
  const parquet::ColumnChunk* Chunk(size_t column) const { return file->Chunk(row_group, column); }
  void Skip(Rule rule) const {
    file->CountAsSkipped(row_group, rule);
    file->Finish(row_group);
  }
};

class RowGroupZone final : public Zone {
 public:
  explicit RowGroupZone(const RowGroupTask& task) : task_(task) {}

  ColumnBounds Bounds(size_t column) const override { return task_.Bounds(column); }

 private:
  const RowGroupTask& task_;
};

}  // namespace winnow
