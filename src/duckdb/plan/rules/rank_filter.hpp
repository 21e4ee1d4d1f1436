#pragma once

#include <cstdint>
#include <optional>

#include "duckdb/plan/rules/window_limits.hpp"

namespace winnow::host {

/// The rule `group_limit`. If `filter` bounds the rank of a window below it, this returns the window and the rows that
/// it needs. It doesn't change the plan.
std::optional<WindowLimit> FindRankLimit(const RuleRun& run, const db::LogicalOperator& filter);

}  // namespace winnow::host
