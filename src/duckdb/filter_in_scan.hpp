#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

// The rule `filter_in_scan`. DuckDB leaves ORs, IN lists and filters on several columns above a scan, where they can
// neither skip data nor let a top-N or a limit through.

/// Replaces each FILTER that lies directly on a Winnow scan with that scan.
void MoveFiltersIntoScans(db::unique_ptr<db::LogicalOperator>& plan);

/// The scan's `pushdown_complex_filter`: keeps DuckDB from turning IN lists into joins before they can be moved.
void ShieldInLists(db::ClientContext& context, db::LogicalGet& scan, db::FunctionData* bind_data,
                   db::vector<db::unique_ptr<db::Expression>>& filters);

}  // namespace winnow::host
