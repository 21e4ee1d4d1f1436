#pragma once

// A split is one data file, or all the files of a merge section, as bytes. It has what their manifests say of them, so
// that a task on another machine needn't plan the table again.

#include <memory>
#include <span>
#include <string>

#include "formats/paimon/scan/data_files.hpp"

namespace winnow::paimon {

/// `files` must not be empty, and must all be in one partition.
std::string WriteSplit(std::span<const DataFile> files);

/// Returns the files with these `paths`. The other files of their splits are read only for the merge. No split may be
/// given twice.
std::unique_ptr<Table> ReadSplits(const TableScan& scan, const ScanRequest& request,
                                  std::span<const std::string> splits, std::span<const std::string> paths);

}  // namespace winnow::paimon
