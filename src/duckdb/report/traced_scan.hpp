#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "duckdb/scan/scan_setup.hpp"
#include "scan/inspect/inventory.hpp"
#include "scan/inspect/trace.hpp"

namespace winnow::host {

/// A scan under `winnow_trace`: what was asked of it, all that it could have read, and what became of that. It outlasts
/// the query.
class TracedScan {
 public:
  /// Comes before the scan starts.
  TracedScan(const db::PhysicalTableScan& op, const ScanBindData& data, ScanSetup& setup);

  ScanTrace& trace() { return trace_; }
  /// As `python/winnow/_report/trace.py` reads it.
  std::string ToJson() const;

 private:
  /// A column or an expression whose bounds the scan judges.
  struct Key {
    size_t column = 0;
    std::string role;
    std::string sql;
    std::vector<std::string> inputs;
    db::LogicalType type;
    bool has_range = false;
    bool is_partition = false;
    ColumnTest wanted;
    bool descending = false;
  };

  class Namer;

  void AddKey(const Namer& namer, size_t column, const char* role, bool descending = false);
  void AddFilter(const Namer& namer, const Filter& filter);
  void AddOrder(const Namer& namer, const SortOrder& order, const std::vector<size_t>& columns);
  std::string KeysToJson() const;
  std::string FileToJson(size_t file) const;

  std::string call_;
  std::vector<Key> keys_;
  uint64_t best_rows_ = 0;
  std::vector<std::string> filters_without_range_;
  std::vector<std::string> filters_above_;
  std::vector<std::string> used_columns_;
  std::string top_n_stopped_at_;
  bool has_limit_;
  bool has_aggregation_;
  std::vector<FileInventory> files_;
  ScanTrace trace_;
};

}  // namespace winnow::host
