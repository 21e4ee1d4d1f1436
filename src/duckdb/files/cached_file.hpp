#pragma once

#include <memory>
#include <string>

#include "duckdb/duckdb_api.hpp"
#include "io/file_version.hpp"
#include "io/input_file.hpp"

namespace winnow::host {

/// Has DuckDB's external file cache keep what is read of a remote file, as it does for its own reader. Each version
/// has entries of its own there, so none is ever stale. Returns `file` itself if it can't be cached.
std::unique_ptr<InputFile> WithFileCache(db::ClientContext& context, const std::string& path,
                                         const FileVersion& version, std::unique_ptr<InputFile> file);

}  // namespace winnow::host
