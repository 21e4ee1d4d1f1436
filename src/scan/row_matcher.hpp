#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "filter/value_filter.hpp"
#include "scan/row_group_reader.hpp"

namespace winnow {

/// One thread's means of applying a scan's filters to rows. Each filter sees only what those before it left, and it
/// learns from row group to row group which should go first.
class RowMatcher {
 public:
  explicit RowMatcher(ScanContext& context);

  /// Orders the filters for a row group: the most rows dropped per byte decoded first.
  void Prepare(const RowGroupReader& reader);

  /// The rows of a batch that pass each filter not in `proofs`, and `cutoff` if given. Valid until the next call.
  RowSet Match(RowGroupReader& reader, RowRange batch, const Proofs& proofs, const ValueFilter* cutoff = nullptr);

  /// The `rows` that pass a filter that is not one of the scan's own. Valid until the call after the next.
  RowSet Apply(RowGroupReader& reader, RowSet rows, const ValueFilter& filter);

  /// Has the host evaluate a filter whose columns are all constant in `file`. An error means "some".
  Verdict JudgeByOneRow(size_t filter, size_t file);

 private:
  struct Step {
    size_t filter = 0;
    const ValueFilter* compiled = nullptr;  ///< Or else:
    std::unique_ptr<HostFilter> host;
    double rows_in = 2;
    double rows_out = 1;
    double cost_per_dropped_row = 0;
  };

  const Filter& FilterOf(const Step& step) const { return context_.request().filters[step.filter]; }
  HostFilter& HostFilterOf(Step& step);
  RowSet Run(Step& step, RowGroupReader& reader, RowSet rows);
  RowSet RunOnHost(Step& step, RowGroupReader& reader, RowSet rows);
  /// Two buffers take turns, so that a step never writes where it reads.
  uint32_t* NextBuffer() { return buffers_[++turn_ % 2].data(); }

  ScanContext& context_;
  std::vector<Step> steps_;
  std::vector<Step*> order_;
  ColumnBatch values_;
  std::array<PositionBatch, 2> buffers_{};
  size_t turn_ = 0;
};

}  // namespace winnow
