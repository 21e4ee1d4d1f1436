#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "duckdb/scan/scan_run.hpp"
#include "duckdb/tables/parquet_table.hpp"

namespace winnow::host {

/// Reads one file of a scan with DuckDB's own reader, which casts it to the scan's types, and applies the filters.
class StockFileReader {
 public:
  StockFileReader(db::ExecutionContext& context, ScanRun& run, size_t file);

  /// Returns false at the end of the file. Otherwise `out` has the rows that passed, which may be none.
  bool Next(db::DataChunk& out);

 private:
  void RequireColumns(const parquet::Schema& schema) const;
  void ChooseFiltersToPushDown(const parquet::Footer& footer);
  void ApplyFilters();

  db::ClientContext& context_;
  ScanRun& run_;
  ParquetTable& table_;
  size_t file_;
  db::unique_ptr<db::FunctionData> bind_data_;
  db::TableFilterSet pushed_down_;
  db::unique_ptr<db::GlobalTableFunctionState> global_state_;
  db::unique_ptr<db::LocalTableFunctionState> local_state_;
  db::DataChunk rows_;
  std::vector<std::pair<const ScanExpression*, std::unique_ptr<db::ExpressionExecutor>>> filters_;
};

}  // namespace winnow::host
