#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <utility>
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
  /// Returns the rows from the first to the last row group that the bounds of float columns don't rule out.
  std::pair<int64_t, int64_t> NarrowByFloats(const VersionedFooter& read) const;
  void ApplyFilters();

  db::ClientContext& context_;
  ScanRun& run_;
  ParquetTable& table_;
  size_t file_;
  db::unique_ptr<db::FunctionData> bind_data_;
  db::TableFilterSet pushed_down_;
  std::map<size_t, size_t> float_leaves_;  ///< The leaf of each float column whose filter is pushed down.
  db::unique_ptr<db::GlobalTableFunctionState> global_state_;
  db::unique_ptr<db::LocalTableFunctionState> local_state_;
  db::DataChunk rows_;
  std::vector<std::pair<const ScanExpression*, std::unique_ptr<db::ExpressionExecutor>>> filters_;
};

}  // namespace winnow::host
