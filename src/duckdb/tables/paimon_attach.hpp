#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// `ATTACH ... (TYPE paimon)` and `CREATE SECRET (TYPE paimon, ...)`. Both are also `winnow_paimon`, and only that if
/// another extension has the short name.
void RegisterPaimonCatalog(db::ExtensionLoader& loader, db::DBConfig& config);

}  // namespace winnow::host
