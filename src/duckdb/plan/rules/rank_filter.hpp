#pragma once

#include <cstdint>
#include <optional>

#include "duckdb/plan/rules/window_limits.hpp"

namespace winnow::host {

/// The rule `group_limit`. If `filter` bounds the rank of a window below it, this returns the window and the rows that
/// it needs. It doesn't change the plan.
std::optional<WindowLimit> FindRankLimit(const RuleRun& run, const db::LogicalOperator& filter);

/// Runs before DuckDB's passes, which turn `row_number() <= k` into an aggregate of a struct of all columns. Unpacking
/// that takes time by the square of their number, so for very wide rows this keeps the window.
void KeepWindowsOfWideRows(const RuleRun& run, db::LogicalOperator& plan);

}  // namespace winnow::host
