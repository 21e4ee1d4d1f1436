#pragma once

#include <string>

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// Gives `read_parquet` and `parquet_scan` a bind that chooses, call by call, between Winnow's reader and DuckDB's.
void TakeOverParquetScans(db::ExtensionLoader& loader);

/// Gives a plan's Parquet scans back to DuckDB's reader, unless `reason` is empty. The reason also holds for the copies
/// that DuckDB's passes make, until the next call, so this must be called before each run of them.
void LeaveScansToDuckDb(db::ClientContext& context, db::LogicalOperator& plan, const std::string& reason);

/// Says whether a Parquet scan, whichever reader it has, is to appear in `winnow_last_scans()`.
void SetReported(db::LogicalGet& scan, bool is_reported);

/// Whether `scan` is a Parquet scan that Winnow has seen, and left to DuckDB's reader.
bool IsLeftToDuckDb(const db::LogicalGet& scan);

}  // namespace winnow::host
