#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// Gives `read_parquet` and `parquet_scan` a bind that chooses, call by call, between Winnow's reader and DuckDB's.
void TakeOverParquetScans(db::ExtensionLoader& loader);

/// Keeps a scan, whichever reader it has, out of `winnow_last_scans()`.
void KeepSecret(db::LogicalGet& scan);

}  // namespace winnow::host
