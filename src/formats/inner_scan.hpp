#pragma once

#include <cstddef>
#include <vector>

#include "formats/table_format.hpp"
#include "scan/scan.hpp"

namespace winnow {

/// A scan that a format runs for itself, on one thread, to find out which rows are deleted. Its columns must be flat,
/// and its filters must need no host. The query's scan is charged with what it reads.
class InnerScan final : private RowSink, private ScanHost {
 public:
  /// `outer` and `files` must outlive it.
  InnerScan(const ScanServices& outer, const ScanRequest& request, Table& files);

  /// Moves on to the next batch of rows, in table order. Returns false at the end.
  bool Next();

  size_t rows() const { return step_.rows; }
  size_t file() const { return step_.file; }
  /// Returns the batch's output columns. The caller may swap them for others.
  std::vector<ColumnBatch>& columns() { return columns_; }
  const std::vector<ColumnBatch>& columns() const { return columns_; }

 private:
  ColumnWriter* Writer(size_t position) override { return &columns_[position]; }

  Allocator& allocator() override { return outer_.host.allocator(); }
  std::unique_ptr<HostExpression> MakeExpression(size_t host_id) override;
  /// The query's hints are about other columns, and a row that they drop may still delete one that they keep.
  std::optional<Predicate> CurrentHint() override { return std::nullopt; }
  std::unique_ptr<IoPool> MakeIoPool() override { return outer_.host.MakeIoPool(); }
  uint64_t ReadAheadBudget() override { return outer_.host.ReadAheadBudget(); }
  size_t PageBudget() override { return outer_.host.PageBudget(); }
  void CheckInterrupt() override { outer_.host.CheckInterrupt(); }

  const ScanServices& outer_;
  ScanCounters counters_;
  Scan scan_;
  Scan::Worker worker_;
  std::vector<ColumnBatch> columns_;
  Scan::Step step_;
};

}  // namespace winnow
