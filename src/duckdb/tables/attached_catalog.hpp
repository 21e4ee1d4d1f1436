#pragma once

#include <memory>
#include <string>

#include "duckdb/duckdb_api.hpp"
#include "formats/table_format.hpp"

namespace winnow::host {

/// Shows a catalog's databases as schemas. Its transactions are `ReadingTransaction`s.
db::unique_ptr<db::Catalog> MakeAttachedCatalog(db::AttachedDatabase& database, const TableFormat& format,
                                                std::string path, std::shared_ptr<Catalog> tables);

}  // namespace winnow::host
