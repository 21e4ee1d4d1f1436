#pragma once

#include <memory>
#include <string>

#include "formats/table_format.hpp"

namespace winnow::iceberg {

/// Opens what Java calls a Hadoop catalog: a folder for each namespace, and in it one for each table. A namespace
/// within another is found by its dotted name, but is not listed.
std::shared_ptr<Catalog> OpenHadoopWarehouse(ObjectStore& store, const std::string& folder);

}  // namespace winnow::iceberg
