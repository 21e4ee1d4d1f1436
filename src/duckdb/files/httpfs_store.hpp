#pragma once

#include <optional>
#include <string>
#include <vector>

#include "duckdb/duckdb_api.hpp"
#include "io/file_version.hpp"

/// Spares the requests that DuckDB's extension httpfs would make if it were used like any other file system.
namespace winnow::host::httpfs {

/// Whether the path is in a bucket that httpfs reads. A file system from Python would come before it.
bool Serves(db::ClientContext& context, const std::string& path);

/// Returns the objects that match a glob, each with its version and time. httpfs lists all that lies below the glob's
/// start, as it has no way to list only folders.
std::vector<db::OpenFileInfo> Files(db::ClientContext& context, const std::string& glob);
/// Stops at the first page of the listing that has a match.
bool HasFiles(db::ClientContext& context, const std::string& glob);
std::optional<int64_t> ModifiedMillis(const db::OpenFileInfo& listed);

/// Returns the file with all that httpfs would otherwise ask for when it opens it. It then checks each response against
/// the version's tag, unless that is assumed.
db::OpenFileInfo Described(db::ClientContext& context, db::OpenFileInfo file, const FileVersion& version);

}  // namespace winnow::host::httpfs
