#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/paimon/system/partition_text.hpp"
#include "formats/paimon/system/system_tables.hpp"

namespace winnow::paimon {

/// What only a catalog knows of a partition.
struct Audit {
  std::optional<int64_t> created;
  std::optional<std::string> created_by;
  std::optional<std::string> updated_by;
  std::optional<std::string> options;
  bool is_done = false;
};

/// One row of the system table $partitions.
struct PartitionRow {
  std::string name;
  /// The partition's `BinaryRow`, valid while its manifest lives. It tells apart NULL and blank values, which share a
  /// name.
  std::string_view row = {};
  Totals totals;  ///< If a catalog gave these, `last_created` counts from the epoch.
  std::unique_ptr<Audit> audit = {};
};

/// Returns the rows of $partitions as the table's catalog lists them. Returns nothing if the table has no catalog, or
/// its catalog doesn't list partitions.
std::optional<std::vector<PartitionRow>> ListedPartitions(const SystemQuery& query, const PartitionText& text);

}  // namespace winnow::paimon
