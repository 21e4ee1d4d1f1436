#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "scan/page_pruner.hpp"
#include "scan/row_matcher.hpp"

namespace winnow {

/// The most rows that are worked through before the host has its thread back, or that one batch is spread over.
/// It bounds both the wait for an interrupt and the pages held.
inline constexpr uint32_t kRowsPerTurn = 128 * 1024;

/// Delivers the rows of one row group in order, a batch at a time.
class RowGroupCursor {
 public:
  /// Delivers at most `most_rows` of the rows in `spans` that pass the scan's filters.
  RowGroupCursor(std::unique_ptr<RowGroupReader> reader, std::vector<Span> spans, uint64_t most_rows);
  /// Delivers exactly `rows`, which ascend.
  RowGroupCursor(std::unique_ptr<RowGroupReader> reader, std::vector<uint32_t> rows);

  const RowGroupTask& task() const { return reader_->task(); }
  bool is_done() const { return rows_left_ == 0 || (span_ == spans_.size() && delivered_ == matched_.size()); }

  /// Writes the next batch and returns its size. That may be 0 though more is to come.
  size_t Next(RowMatcher& matcher, RowSink& sink);

 private:
  RowSet FindRows(RowMatcher& matcher, size_t wanted);

  std::unique_ptr<RowGroupReader> reader_;
  std::vector<Span> spans_;  ///< Consumed from the front as their rows are matched.
  size_t span_ = 0;
  std::vector<uint32_t> matched_;
  size_t delivered_ = 0;  ///< Of `matched_`.
  uint64_t rows_left_;
  bool is_first_batch_ = true;
};

}  // namespace winnow
