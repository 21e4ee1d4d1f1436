#pragma once

#include <memory>

#include "duckdb/report/traced_scan.hpp"
#include "duckdb/scan/cancel_on_close.hpp"
#include "duckdb/scan/scan_setup.hpp"
#include "scan/scan.hpp"

namespace winnow::host {

/// One run of a scan, as DuckDB's threads share it.
class ScanRun final : public db::GlobalTableFunctionState {
 public:
  ScanRun(db::ClientContext& context, const db::TableFunctionInitInput& input);

  db::idx_t MaxThreads() const override;

  const ScanBindData& data() const { return data_; }
  const db::TableFunctionInitInput& input() const { return input_; }
  ScanSetup& setup() { return setup_; }
  FileTable& table() { return setup_.table(); }
  ScanCounters& counters() const { return *counters_; }
  Scan& scan() const { return *scan_; }
  CancelOnClose& cancel_on_close() { return cancel_on_close_; }

  /// Called by each thread that has come to the end.
  void End();

 private:
  CancelOnClose cancel_on_close_;
  db::TableFunctionInitInput input_;
  const ScanBindData& data_;
  std::shared_ptr<ScanCounters> counters_;
  ScanSetup setup_;
  std::shared_ptr<ScanTrace> trace_;
  std::unique_ptr<Scan> scan_;
};

}  // namespace winnow::host
