#pragma once

#include <optional>

#include "duckdb/duckdb_api.hpp"
#include "scan/rules.hpp"

namespace winnow::host {

/// What holds of an operator because of those above it.
struct Place {
  /// Its rows go to the user or a file as they come. Other operators keep the order of a small sort's rows only because
  /// DuckDB gives those to one thread.
  bool is_order_kept = true;
  /// It runs again in each round of a recursive CTE, where a boundary or a filter that is part of the plan would go
  /// stale.
  bool is_repeated = false;
  bool is_under_several_windows = false;
  std::optional<Rule> window_rule = {};  ///< The one by which the nearest window above uses only some of its rows.

  /// Returns the place of an input of `op`, which is at this place.
  Place Below(const db::LogicalOperator& op, size_t child) const;
};

}  // namespace winnow::host
