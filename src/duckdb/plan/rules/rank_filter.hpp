#pragma once

#include <cstdint>
#include <optional>

#include "duckdb/plan/rules/window_limits.hpp"

namespace winnow::host {

/// The rule `group_limit`, for a FILTER that bounds the rank of a window below it by at most `largest`.
std::optional<WindowLimit> LimitOfRankFilter(const db::LogicalOperator& filter, uint64_t largest);

}  // namespace winnow::host
