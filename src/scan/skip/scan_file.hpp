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
#include "scan/index/scan_index.hpp"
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
  /// Empty unless the table's index has this version of the file.
  const std::optional<IndexedFile>& indexed() const { return indexed_; }
  const parquet::ColumnPlan& plan(size_t column) const {
    return context_.request().columns[column].is_part() ? parts_[column].plan : stored(column).plan;
  }
  const StoredColumn& stored(size_t column) const { return match_->columns[column]; }
  /// Whether the file's values are converted on reading, so that its bounds and dictionaries say nothing of the column.
  bool IsTranslated(size_t column) const;
  /// Whether the statistics of the column's leaf hold for the column, once they have gone through `Translate`.
  bool HasLeafBounds(size_t row_group, size_t column) const;
  ColumnBounds Translate(size_t column, ColumnBounds of_leaf) const;
  /// Returns the deleted rows, and finds them on the first call. The file must be one that may have some.
  const RowMask& DeletedRows() const;

  /// Returns null unless the column is flat, stored in this file, and not translated.
  const parquet::ColumnChunk* Chunk(size_t row_group, size_t column) const;
  /// Returns the chunk whose Bloom filter would have the values of a column, or null.
  const parquet::ColumnChunk* ChunkForBloomFilter(size_t row_group, size_t column) const;
  /// Returns what earlier reads have learned of a chunk, or else what the footer states.
  const parquet::ChunkSummary& SummaryOf(const parquet::ColumnChunk& chunk) const;
  /// Returns the bounds of a chunk's `summary`, as far as this scan trusts them.
  ColumnBounds BoundsIn(const parquet::ColumnChunk& chunk, const parquet::ChunkSummary& summary) const;
  /// Returns the bounds of a flat column, or of the elements of a list of flat values.
  ColumnBounds Bounds(size_t row_group, size_t column) const;
  /// Returns those of a stored column by the file alone. Unlike a table's, they may be values that rows have.
  ColumnBounds StoredBounds(size_t row_group, size_t column) const;

  /// Commits the scan to this version of the file. It must be called before any result depends on the file's rows. A
  /// local file is then held open, if a descriptor can be spared, so that it stays readable when another file takes its
  /// name. Returns false if it has been replaced already.
  bool Pin();
  bool is_pinned() const { return state_ == State::kPinned; }
  bool is_replaced() const { return state_ >= State::kReplaced; }
  /// May be called only for a replaced file. Returns true to just one caller, who must scan the new version in its
  /// place.
  bool ClaimSuccessor() { return state_.exchange(State::kSucceeded) == State::kReplaced; }
  /// Returns null unless the file is held open.
  std::shared_ptr<InputFile> held_open();

  /// Prefetches ranges of a remote file: see `FetchedRanges`.
  void Fetch(size_t row_group, std::vector<ByteRange> ranges);
  FetchedRanges& fetched() { return fetched_; }

  /// Credits a rule with a row group of which no row is decoded.
  void CountAsSkipped(size_t row_group, Rule rule);
  /// Credits a rule with a run of pages within a row group, or with the rest of one that was begun.
  void CountPagesAsSkipped(size_t row_group, Rule rule, uint64_t rows, bool is_whole_run = true);
  /// Must be called once for each row group that has rows, when it has been read or skipped.
  void Finish(size_t row_group);

  /// Notes that a page of the row group was decoded, and says whether it was the first.
  bool MarkRead(size_t row_group);

 private:
  ColumnBounds LeafBounds(size_t row_group, size_t column) const;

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
  std::optional<IndexedFile> indexed_;
  std::vector<parquet::PartPlan> parts_;  ///< By column. A file's properties may say where they are.

  Lazy<std::shared_ptr<const RowMask>> deleted_rows_;
  FetchedRanges fetched_;

  std::atomic<State> state_ = State::kUndecided;
  std::atomic<int64_t> rows_skipped_ = 0;
  std::atomic<int64_t> rows_finished_ = 0;
  std::mutex mutex_;
  std::shared_ptr<HeldOpen> held_open_;  ///< It is kept until all row groups are finished.
  std::vector<bool> was_read_;
};

struct TotalledRows;

/// A row group that its bounds didn't rule out.
struct RowGroupTask {
  std::shared_ptr<ScanFile> file;
  size_t row_group = 0;
  SatisfiedFilters satisfied;
  bool shows_only_groups = false;                     ///< No aggregate looks at its rows: see `ConditionalAggregation`.
  std::shared_ptr<const TotalledRows> totalled = {};  ///< Synthetic rows from the index, which take its place.

  /// Whether the scan may deliver NULL in the place of an output column's values.
  bool Omits(size_t column) const {
    const ScanRequest& request = file->context().request();
    return shows_only_groups && request.conditional && !request.Feeds(column, request.conditional->groups);
  }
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
