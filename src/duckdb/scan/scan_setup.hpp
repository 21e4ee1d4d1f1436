#pragma once

#include <memory>
#include <vector>

#include "duckdb/database_state.hpp"
#include "duckdb/files/duckdb_store.hpp"
#include "duckdb/scan/scan_filters.hpp"
#include "scan/scan_context.hpp"

namespace winnow::host {

/// Turns a planned scan into the core's `ScanRequest`, and serves as the core's `ScanHost` for it.
class ScanSetup final : private ScanHost {
 public:
  /// An empty `projection` stands for all the columns.
  ScanSetup(db::ClientContext& context, const ScanBindData& data, const db::vector<db::ColumnIndex>& columns,
            std::vector<size_t> projection, const db::TableFilterSet* filters, ScanCounters& counters);

  const ScanRequest& request() const { return request_; }
  ScanEnvironment Environment();
  FileTable& table() { return *table_; }
  const ScanColumns& columns() const { return columns_; }
  const ScanFilters& filters() const { return filters_; }
  /// The columns that DuckDB asks for. The request's output starts with them, and a sorted scan's goes on with its
  /// keys.
  const std::vector<size_t>& projection() const { return projection_; }

 private:
  std::vector<size_t> ColumnsFor(const std::vector<ScanExpression>& expressions);
  void AddDemands(const ScanBindData& data);

  Allocator& allocator() override { return database_; }
  std::unique_ptr<HostExpression> MakeExpression(size_t host_id) override;
  std::optional<Predicate> CurrentHint() override { return filters_.CurrentHint(); }
  std::unique_ptr<IoPool> MakeIoPool() override;
  uint64_t ReadAheadBudget() override;
  size_t PageBudget() override;
  void CheckInterrupt() override { context_.InterruptCheck(); }

  db::ClientContext& context_;
  DatabaseState& database_;
  ScanCounters& counters_;
  std::shared_ptr<const index::Index> index_;
  DuckDbStore index_store_;
  std::unique_ptr<FileTable> table_;
  ScanColumns columns_;
  ScanFilters filters_;
  std::vector<size_t> projection_;
  ScanRequest request_;
};

}  // namespace winnow::host
