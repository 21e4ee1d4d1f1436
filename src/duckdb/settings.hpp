#pragma once

#include "duckdb/duckdb_api.hpp"
#include "filter/runtime/runtime_filter_builder.hpp"
#include "scan/request.hpp"

namespace winnow::host {

/// A connection's `winnow_*` settings.
struct Settings {
  bool is_enabled = true;
  bool verifies = false;
  bool traces = false;
  RuleSet rules;
  Reliance reliance = Reliance::kAsEarned;
  RuntimeFilterOptions join_filters;
  /// The larger a group limit is, the more keys it holds for each group, and the fewer rows it drops.
  uint64_t largest_group_limit = 10'000;
  /// A plan of several passes takes about a millisecond more to start, which a smaller table doesn't earn back.
  uint64_t least_rows_for_passes = 50'000;

  static void Register(db::DBConfig& config);
  static Settings Of(db::ClientContext& context);
};

/// Returns the memory budget of all of Winnow's caches together, in bytes.
size_t CacheBudget(db::ClientContext& context);

/// Returns the folder that holds all indexes, or nothing if each lies beside its table.
std::string IndexDirectory(db::ClientContext& context);

/// Returns how many scans `winnow_scan_history()` keeps.
size_t HistorySize(db::ClientContext& context);

/// Returns the value of a boolean setting, or `otherwise` if it is NULL.
bool BooleanSetting(db::ClientContext& context, const char* name, bool otherwise);

}  // namespace winnow::host
