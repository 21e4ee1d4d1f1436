#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// DuckDB runs `row_number() <= k` as an `arg_max` that holds each row as a sort key, in which -0.0 becomes 0.0. From
/// its own scans it then fetches the rows again, but not from Winnow's. So this has the aggregate hold the floats'
/// bits.
void KeepSignsOfZeros(db::Optimizer& optimizer, db::unique_ptr<db::LogicalOperator>& plan);

}  // namespace winnow::host
