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

struct PartitionRow {
  std::string name;
  std::string_view row = {};  ///< While its manifest lives. It tells apart NULL and blank values, which share a name.
  Totals totals;              ///< A catalog's time in it is an instant.
  std::unique_ptr<Audit> audit = {};
};

/// The rows of $partitions as the table's catalog lists them. Nothing if it has none, or one that doesn't.
std::optional<std::vector<PartitionRow>> ListedPartitions(const SystemQuery& query, const PartitionText& text);

}  // namespace winnow::paimon
