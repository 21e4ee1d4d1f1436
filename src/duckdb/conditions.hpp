#pragma once

#include "duckdb/scan_bind_data.hpp"
#include "prune/predicate.hpp"

namespace winnow::host {

/// What the judge can know of a filter. Whatever has no exact counterpart is opaque. It sees through the wrappers of
/// DuckDB's hints, and takes the bound of DuckDB's own top-N as it stands now.
Predicate ToPredicate(const BoundFilter& filter);

}  // namespace winnow::host
