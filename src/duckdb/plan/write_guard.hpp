#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// Adds `winnow_guard_writes`, under which `explain` and `advise` run a user's SQL. While it is on, the connection
/// refuses each bound statement that is not known to leave all data as it is. DuckDB's read-only transactions won't do:
/// they let through COPY TO and changes to temporary tables, and can't start inside another transaction.
///
/// A view, a macro or a temporary table may be created. If it replaces something, or would be stored in a database
/// file, a transaction is left open, which the caller must roll back. Inside the user's own transaction it is refused.
void RegisterWriteGuard(db::ExtensionLoader& loader, db::DBConfig& config);

}  // namespace winnow::host
