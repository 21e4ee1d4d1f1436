#pragma once

#include <optional>

#include "paimon/partition_text.hpp"
#include "paimon/system_tables.hpp"

namespace winnow::paimon {

/// The rows of $partitions as the table's catalog lists them. Nothing if it has none, or one that doesn't.
std::optional<SystemRows> ListedPartitions(const SystemQuery& query, const PartitionText& text);

}  // namespace winnow::paimon
