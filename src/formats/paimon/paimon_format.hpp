#pragma once

#include <memory>

#include "formats/paimon/metadata/pinned_table.hpp"
#include "formats/table_format.hpp"

namespace winnow::paimon {

/// Apache Paimon, as the hosts see it.
const TableFormat& Format();

/// Presents a table that a catalog has opened to the hosts.
std::shared_ptr<const TableSnapshot> ToSnapshot(PinnedTable table);

}  // namespace winnow::paimon
