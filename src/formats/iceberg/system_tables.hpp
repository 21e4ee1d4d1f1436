#pragma once

// The tables that describe a table. Their columns are among those of Java's metadata tables, with the same names.

#include <string>
#include <vector>

#include "formats/iceberg/metadata/pinned_table.hpp"

namespace winnow::iceberg {

bool IsSystemTable(const std::string& name);
std::vector<TableColumn> SystemColumns(const PinnedTable& table, const std::string& name);
SystemRows ReadSystemTable(const PinnedTable& table, const std::string& name, const SystemRequest& request);

}  // namespace winnow::iceberg
