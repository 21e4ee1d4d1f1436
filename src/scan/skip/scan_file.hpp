#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "io/spare_descriptor.hpp"
#include "parquet/metadata/footer.hpp"
#include "prune/zone.hpp"
#include "scan/scan_context.hpp"

namespace winnow {

/// One version of a table's file, opened when it is first read unless it is `open` already. It counts the bytes.
class CountedFile final : public InputFile {
 public:
  CountedFile(ScanContext& context, size_t file, FileVersion version, std::shared_ptr<InputFile> open = nullptr)
      : context_(context), file_(file), version_(std::move(version)), open_(std::move(open)) {}

  uint64_t size() const override { return version_.size; }
  void Read(ByteRange range, uint8_t* out) override;
  uint64_t request_cost() const override {
    return context_.read_ahead() != nullptr ? kRemoteRequestCost : Opened().request_cost();
  }

 private:
  InputFile& Opened() const;

  ScanContext& context_;
  size_t file_;
  FileVersion version_;
  std::shared_ptr<InputFile> open_;
  Lazy<std::unique_ptr<InputFile>> opened_;
};

/// A file whose footer a scan has read, and the tally of its row groups. Thread-safe.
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
  const RowMask& DeletedRows() const;

  /// Null unless the column is flat, and stored as it is.
  const parquet::ColumnChunk* Chunk(size_t row_group, size_t column) const;
  /// What reads have shown of a chunk, or else what its footer states.
  const parquet::ChunkSummary& SummaryOf(const parquet::ColumnChunk& chunk) const;
  /// The bounds of such a summary, as far as this scan goes by them.
  ColumnBounds BoundsIn(const parquet::ColumnChunk& chunk, const parquet::ChunkSummary& summary) const;
  /// Of a flat column, or of the elements of a list of flat values.
  ColumnBounds Bounds(size_t row_group, size_t column) const;

  /// Commits the scan to this version of the file, and comes before anything rests on its rows. A local file is then
  /// held open, if a descriptor can be spared, so that it stays whole when another takes its name. Returns false if
  /// that has happened already.
  bool Pin();
  bool is_pinned() const { return state_ == State::kPinned; }
  bool is_replaced() const { return state_ >= State::kReplaced; }
  /// Of a file that is replaced. True for just one caller, who is to scan the new version in its place.
  bool ClaimSuccessor() { return state_.exchange(State::kSucceeded) == State::kReplaced; }
  /// Null unless it is held open.
  std::shared_ptr<InputFile> held_open();

  /// See `FetchedRanges`. Only for a remote file.
  void Fetch(size_t row_group, std::vector<ByteRange> ranges);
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
  enum class State : uint8_t { kUndecided, kPinned, kReplaced, kSucceeded };

  struct HeldOpen {
    SpareDescriptor leave;
    std::unique_ptr<InputFile> file;
  };

  ScanContext& context_;
  size_t index_;
  FileVersion version_;
  std::shared_ptr<const parquet::Footer> footer_;
  const SchemaMatch* match_;

  Lazy<std::shared_ptr<const RowMask>> deleted_rows_;
  FetchedRanges fetched_;

  std::atomic<State> state_ = State::kUndecided;
  std::atomic<int64_t> rows_skipped_ = 0;
  std::atomic<int64_t> rows_finished_ = 0;
  std::mutex mutex_;
  std::shared_ptr<HeldOpen> held_open_;  ///< Until all its row groups are finished.
  std::vector<bool> was_read_;
};

/// A row group that its bounds didn't rule out.
struct RowGroupTask {
  std::shared_ptr<ScanFile> file;
  size_t row_group = 0;
  SatisfiedFilters satisfied;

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
