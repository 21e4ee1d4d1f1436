#pragma once

#include <memory>
#include <vector>

#include "duckdb/database_state.hpp"
#include "duckdb/file_table.hpp"
#include "duckdb/scan_filters.hpp"
#include "scan/scan.hpp"

namespace winnow::host {

/// One run of a scan, as DuckDB's threads share it: the core's `Scan`, and DuckDB as its host.
class ScanRun final : public db::GlobalTableFunctionState, private ScanHost {
 public:
  ScanRun(db::ClientContext& context, const db::TableFunctionInitInput& input);

  db::idx_t MaxThreads() const override;

  const ScanBindData& data() const { return data_; }
  const db::TableFunctionInitInput& input() const { return input_; }
  const std::vector<size_t>& output() const { return output_; }
  const ScanFilters& filters() const { return filters_; }
  FileTable& table() { return table_; }
  ScanCounters& counters() const { return *counters_; }
  Scan& scan() const { return *scan_; }

 private:
  Allocator& allocator() override { return database_; }
  std::unique_ptr<HostFilter> MakeFilter(size_t host_id) override;
  std::optional<Predicate> CurrentHint() override { return filters_.CurrentHint(); }
  void CheckInterrupt() override { context_.InterruptCheck(); }

  db::ClientContext& context_;
  db::TableFunctionInitInput input_;
  const ScanBindData& data_;
  DatabaseState& database_;
  FileTable table_;
  ScanFilters filters_;
  std::vector<size_t> output_;
  std::shared_ptr<ScanCounters> counters_;
  std::unique_ptr<Scan> scan_;
};

}  // namespace winnow::host
