#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "duckdb/file_table.hpp"
#include "duckdb/scan_bind_data.hpp"
#include "scan/host.hpp"

namespace winnow::host {

/// Sorts the filters of one run of a scan. DuckDB sends those that must be applied and mere hints in one tree.
class ScanFilters {
 public:
  ScanFilters(const ScanBindData& data, const db::TableFilterSet* pushed_down);

  /// For the core's request. `host_id` is a filter's place in `expressions`.
  const std::vector<Filter>& filters() const { return filters_; }
  const std::vector<BoundFilter>& expressions() const { return expressions_; }

  /// The hints that are applied to zones only, as they stand now.
  std::optional<Predicate> CurrentHint() const;

 private:
  void Add(const BoundFilter& filter);

  bool takes_hints_;
  bool verifies_;
  std::vector<Filter> filters_;
  std::vector<BoundFilter> expressions_;
  std::vector<BoundFilter> zone_hints_;
};

/// Evaluates a filter with DuckDB's own executor.
std::unique_ptr<HostFilter> MakeExecutorFilter(db::ClientContext& context, const BoundFilter& filter, FileTable& table);

}  // namespace winnow::host
