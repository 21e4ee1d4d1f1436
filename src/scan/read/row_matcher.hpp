#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "filter/value_filter.hpp"
#include "scan/backoff.hpp"
#include "scan/read/row_group_reader.hpp"
#include "scan/top_n/shared_boundary.hpp"

namespace winnow {

/// Applies a scan's filters to rows, and computes their computed columns. Each filter sees only the rows that the
/// earlier ones kept, and the matcher learns from row group to row group which filter should go first. For one thread.
class RowMatcher {
 public:
  explicit RowMatcher(ScanContext& context);

  /// Orders the filters for a row group: the most rows dropped per byte decoded first.
  void Prepare(const RowGroupReader& reader);

  /// Returns the rows of a batch that pass each filter not in `satisfied`, and whose key columns may beat `boundary` if
  /// there is one. The result is valid until the next call.
  RowSet Match(RowGroupReader& reader, RowRange batch, const SatisfiedFilters& satisfied,
               const Boundary* boundary = nullptr, std::span<const size_t> key_columns = {});

  /// Returns the `rows` that beat a boundary, or with `or_equal` tie with it. The result is valid until the call after
  /// the next.
  RowSet SelectWithinBoundary(RowGroupReader& reader, RowSet rows, const Boundary& boundary,
                              std::span<const size_t> key_columns, bool or_equal);

  // These read any column. A computed one may throw, so `rows` must have passed the filters.
  void Read(RowGroupReader& reader, size_t column, RowSet rows, ColumnWriter& out);
  void Read(RowGroupReader& reader, std::span<const size_t> columns, RowSet rows, RowSink& sink);
  void ReadOutput(RowGroupReader& reader, RowSet rows, RowSink& sink);
  KeyReader KeysOf(RowGroupReader& reader, std::span<const size_t> key_columns);

  /// Evaluates a filter whose columns are all constant in `file`. An error means "some".
  Verdict JudgeByOneRow(size_t filter, size_t file);

 private:
  struct Step {
    size_t filter = 0;
    const ValueFilter* compiled = nullptr;  ///< Set if the filter is a single test that a kernel runs.
    std::unique_ptr<HostExpression> host;
    std::vector<ColumnBatch> join_keys;
    bool needs_host = false;
    HintThrottle throttle;
    std::optional<ValueFilter> of_elements;  ///< A test that some element of a list or map must pass.
    /// The rows that are kept are decoded again for the host, so most must be dropped.
    HintThrottle narrowing_throttle{/*most_kept_eighths=*/3};
    // A filter is at first taken to drop one row of two, so that the difference of these counts is never 0.
    double rows_in = 2;
    double rows_out = 1;
    double cost_per_dropped_row = 0;
  };

  const Filter& FilterOf(const Step& step) const { return context_.request().filters[step.filter]; }
  HostExpression& HostFilterOf(Step& step);
  /// Tests the rows and keeps count, unless the filter is a hint that is paused.
  RowSet Run(Step& step, RowGroupReader& reader, RowSet rows);
  RowSet Test(Step& step, RowGroupReader& reader, RowSet rows);
  RowSet RunOnLeaf(const ValueTest& test, size_t column, RowGroupReader& reader, RowSet rows);
  RowSet RunJoinFilter(Step& step, RowGroupReader& reader, RowSet rows);
  RowSet DropDeletedRows(const RowGroupTask& task, RowSet rows);
  /// Drops the rows that a host's filter can't pass, as far as a text search or the elements of a list show that.
  RowSet Narrow(Step& step, RowGroupReader& reader, RowSet rows);
  RowSet RunOnElements(const ValueTest& test, size_t column, parquet::ColumnReader& leaf, RowGroupReader& reader,
                       RowSet rows);
  /// Asks the host only about the rows that a search leaves in doubt.
  RowSet RunOnHost(Step& step, RowGroupReader& reader, RowSet rows);
  RowSet AskHost(Step& step, RowGroupReader& reader, RowSet rows);
  /// Two buffers take turns, so that a step never writes where it reads.
  uint32_t* NextBuffer() { return buffers_[++turn_ % 2].data(); }

  ScanContext& context_;
  std::vector<Step> steps_;
  std::vector<Step*> order_;
  std::vector<std::unique_ptr<HostExpression>> computers_;  ///< The evaluator of each computed column.
  ColumnBatch values_;
  std::array<PositionBatch, 2> buffers_{};
  size_t turn_ = 0;
};

}  // namespace winnow
