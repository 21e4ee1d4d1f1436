#pragma once

#include "duckdb/scan/scan_columns.hpp"
#include "prune/predicate.hpp"

namespace winnow::host {

/// What the judge can know of a filter, as tests of `columns`, to which it adds. It sees through the wrappers of
/// DuckDB's hints, and takes the bound of DuckDB's own top-N as it stands now.
Predicate ToPredicate(const ScanExpression& filter, ScanColumns& columns);

}  // namespace winnow::host
