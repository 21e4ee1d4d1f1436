#pragma once

#include <cstdint>
#include <optional>

#include "duckdb/plan/rules/window_limits.hpp"

namespace winnow::host {

/// The rule `group_limit`, for a FILTER that bounds the rank of a window below it.
std::optional<WindowLimit> FindRankLimit(const RuleRun& run, const db::LogicalOperator& filter);

}  // namespace winnow::host
