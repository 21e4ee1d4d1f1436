#pragma once

#include <memory>
#include <string>

#include "duckdb/duckdb_api.hpp"
#include "formats/paimon/warehouse.hpp"

namespace winnow::host {

/// Shows a warehouse's databases as schemas. Its transactions are `ReadingTransaction`s.
db::unique_ptr<db::Catalog> MakePaimonCatalog(db::AttachedDatabase& database, std::string path,
                                              std::shared_ptr<paimon::Warehouse> warehouse);

}  // namespace winnow::host
