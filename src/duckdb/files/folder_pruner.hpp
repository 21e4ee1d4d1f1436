#pragma once

#include <string>
#include <vector>

#include "duckdb/bind/scan_bind_data.hpp"

namespace winnow::host {

/// Which folders of the scan's `HiveTree` may hold rows that pass. `hive_keys` has each column's key, or null.
std::vector<bool> WantedFolders(db::ClientContext& context, const ScanBindData& data,
                                const std::vector<const std::string*>& hive_keys, const ScanRequest& request,
                                const Predicate& predicate);

}  // namespace winnow::host
