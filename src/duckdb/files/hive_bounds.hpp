#pragma once

#include <string>
#include <vector>

#include "duckdb/bind/scan_bind_data.hpp"

namespace winnow::host {

/// Returns the value of a Hive key in each folder of the scan's `HiveTree`, in the type that DuckDB has given it.
std::shared_ptr<const FolderBounds> FindHiveBounds(db::ClientContext& context, const ScanBindData& data,
                                                   const std::string& key);

}  // namespace winnow::host
