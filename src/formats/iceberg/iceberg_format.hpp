#pragma once

#include <memory>

#include "formats/table_format.hpp"

namespace winnow::iceberg {

struct PinnedTable;

/// Apache Iceberg, in the format's versions 1 to 3.
const TableFormat& Format();

std::shared_ptr<const TableSnapshot> ToSnapshot(PinnedTable table);

}  // namespace winnow::iceberg
