#pragma once

#include <memory>
#include <string>

#include "formats/table_format.hpp"

namespace winnow::paimon {

/// Opens the catalog whose tables lie at `path/database.db/table`. Throws if there is no such folder.
std::shared_ptr<Catalog> OpenFolderWarehouse(ObjectStore& store, const std::string& path);

}  // namespace winnow::paimon
