#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// Gives `read_parquet` and `parquet_scan` a bind that chooses, call by call, between Winnow's reader and DuckDB's.
void TakeOverParquetScans(db::ExtensionLoader& loader);

/// Says whether a Parquet scan, whichever reader it has, is to appear in `winnow_last_scans()`.
void SetReported(db::LogicalGet& scan, bool is_reported);

}  // namespace winnow::host
