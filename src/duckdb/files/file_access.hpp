#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "duckdb/duckdb_api.hpp"
#include "io/input_file.hpp"
#include "lake/metadata_cache.hpp"

namespace winnow::host {

// Local files are read directly. All others go through DuckDB's file system, as do those that its settings forbid,
// so that it words the refusal.

FileVersion VersionOf(db::ClientContext& context, const db::OpenFileInfo& file);
std::unique_ptr<InputFile> OpenFile(db::ClientContext& context, const db::OpenFileInfo& file,
                                    const FileVersion& version);

/// The footer of the file as it is now, from the database's cache if it is there. Nothing if only DuckDB can read it.
std::optional<VersionedFooter> TryReadFooter(db::ClientContext& context, const db::OpenFileInfo& file);

/// The schema of each file. Null where only DuckDB can read it.
std::vector<std::shared_ptr<const parquet::Schema>> ReadSchemas(db::ClientContext& context,
                                                                const std::vector<db::OpenFileInfo>& files);

}  // namespace winnow::host
