#pragma once

#include <memory>

#include "duckdb/scan/scan_setup.hpp"
#include "scan/schedule/schedule.hpp"

namespace winnow::host {

/// Puts the batches of a sorted scan in order, for one thread. A run that needs sorting goes through DuckDB's own sort,
/// which spills where it must.
class RunSorter {
 public:
  RunSorter(db::ExecutionContext& context, const ScanSetup& setup, const TopN& top_n);

  /// Returns an empty chunk for the scan to fill. It has the output columns and the sort keys.
  db::DataChunk& NewInput();
  /// Hands that chunk on to `out`, or keeps it for the sort.
  void Take(Arrangement arrangement, db::DataChunk& out);

  void EndRun();
  /// Whether a run has ended and still has rows to give.
  bool is_draining() const { return source_ != nullptr; }
  /// Gives the next sorted rows of the run that has ended. It may leave `out` empty.
  void Drain(db::DataChunk& out);

 private:
  db::ExecutionContext& context_;
  db::DataChunk input_;
  db::vector<db::idx_t> projection_;
  db::vector<db::BoundOrderByNode> orders_;
  db::InterruptState interrupt_;

  std::unique_ptr<db::Sort> sort_;
  db::unique_ptr<db::GlobalSinkState> sink_;
  db::unique_ptr<db::LocalSinkState> local_sink_;
  db::unique_ptr<db::GlobalSourceState> source_;
  db::unique_ptr<db::LocalSourceState> local_source_;
};

}  // namespace winnow::host
