#pragma once

#include <memory>
#include <vector>

#include "formats/table_format.hpp"

namespace winnow::iceberg {

std::vector<TableFormat::CatalogOption> RestCatalogOptions();

/// Connects to a server of Iceberg's REST API. A namespace within another is a database with a dotted name.
std::shared_ptr<Catalog> ConnectToRestCatalog(ObjectStore& store, CatalogLogin login);

}  // namespace winnow::iceberg
