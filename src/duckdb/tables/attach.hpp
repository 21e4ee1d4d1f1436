#pragma once

#include "duckdb/duckdb_api.hpp"
#include "formats/table_format.hpp"

namespace winnow::host {

/// Adds `ATTACH ... (TYPE t)` and `CREATE SECRET (TYPE t, ...)` for each of a format's catalog types that no other
/// extension has taken.
void RegisterCatalog(db::ExtensionLoader& loader, db::DBConfig& config, const TableFormat& format);

}  // namespace winnow::host
