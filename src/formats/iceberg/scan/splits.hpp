#pragma once

// A split is one data file with its delete files, as the bytes that a cluster's driver sends to a task.

#include <memory>
#include <span>
#include <string>

#include "formats/iceberg/scan/table_scan.hpp"

namespace winnow::iceberg {

std::string WriteSplit(const DataFile& file);

std::unique_ptr<Table> ReadSplits(const ScanServices& services, const PinnedTable& table, const ScanRequest& request,
                                  std::span<const std::string> splits);

}  // namespace winnow::iceberg
