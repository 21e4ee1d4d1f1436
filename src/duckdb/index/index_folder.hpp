#pragma once

#include <memory>
#include <string>

#include "duckdb/duckdb_api.hpp"
#include "io/output_folder.hpp"

namespace winnow::host {

/// Whether the settings allow the folder, and a file system that is loaded can list it.
bool MayUseIndexAt(db::ClientContext& context, const std::string& folder);

/// Throws if the settings forbid the folder.
std::unique_ptr<OutputFolder> OpenOutputFolder(db::ClientContext& context, const std::string& folder);

}  // namespace winnow::host
