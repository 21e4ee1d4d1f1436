#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "parquet/reader/column_reader.hpp"
#include "scan/skip/scan_file.hpp"

namespace winnow {

/// Reads the scan's columns within one row group, wherever their values come from. A column costs nothing until it is
/// used. One thread at a time may use it.
class RowGroupReader {
 public:
  explicit RowGroupReader(RowGroupTask task);
  RowGroupReader(const RowGroupReader&) = delete;
  RowGroupReader& operator=(const RowGroupReader&) = delete;
  ~RowGroupReader() { task_.file->fetched().Drop(task_.row_group); }

  const RowGroupTask& task() const { return task_; }
  ScanContext& context() const { return task_.file->context(); }
  const parquet::ReadContext& read_context() const { return read_context_; }

  /// Returns null unless the column is flat, and the file stores its values with no need for a cast.
  parquet::LeafReader* Flat(size_t column);
  parquet::ColumnReader& Stored(size_t column);

  /// Returns the bounds of a column's pages and the rule that gives them, if there are any.
  std::pair<parquet::PageZones, std::optional<Rule>> FindPageZones(size_t column);

  /// Reads `rows` of any column but a computed one, for which see `RowMatcher::Read`.
  void Read(size_t column, RowSet rows, ColumnWriter& out);

  /// Says how far the scan will go on from here, so that a column that is read densely can read ahead.
  void SetHorizon(uint32_t end_row) { horizon_ = end_row; }
  /// Must be called before `rows` of a column are read through `Flat`.
  void Expect(size_t column, RowSet rows);

  /// Is called before the output columns are read, so that a remote store is asked for them all at once.
  void ExpectOutput();
  /// Loads the pages that hold `rows` in the output columns that are sure to be read, as far as the page budget goes.
  /// Returns the leading rows (or with `backwards` the trailing ones) whose pages are all loaded, which is at least one
  /// row. With `wants_help`, idle threads take a column each.
  RowSet LoadOutputPages(RowSet rows, bool wants_help = true, bool backwards = false);
  bool is_over_page_budget() const;
  /// Lets go of the pages that hold neither any of `rows` nor the row after them.
  void KeepOnly(RowRange rows);

 private:
  /// The file, with what was fetched ahead for this row group.
  class File final : public InputFile {
   public:
    explicit File(const RowGroupTask& task)
        : task_(task),
          stored_(task.file->context(), task.file->index(), task.file->version(), task.file->held_open()) {}

    uint64_t size() const override { return stored_.size(); }
    uint64_t request_cost() const override { return stored_.request_cost(); }
    void Read(ByteRange range, uint8_t* out) override {
      if (!task_.file->fetched().TryRead(task_.row_group, range, out)) {
        stored_.Read(range, out);
      }
      task_.file->context().Trace(task_.file->index(), task_.row_group,
                                  [&](ScanTrace::Fate& fate) { fate.bytes_read += range.size; });
    }

   private:
    const RowGroupTask& task_;
    CountedFile stored_;
  };

  void ReadCast(size_t column, RowSet rows, ColumnWriter& out);

  RowGroupTask task_;
  File file_;
  parquet::ReadContext read_context_;
  std::vector<std::unique_ptr<parquet::ColumnReader>> readers_;  ///< One for each column, made on first use.
  uint32_t horizon_ = 0;
  bool expects_output_ = false;
};

}  // namespace winnow
