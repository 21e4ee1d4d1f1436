#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "duckdb/duckdb_api.hpp"
#include "io/input_file.hpp"
#include "lake/metadata_cache.hpp"

namespace winnow::host {

// Local files are read directly. All others go through DuckDB's file system, as do those that its settings forbid, so
// that the refusal is DuckDB's own error.

FileVersion VersionOf(db::ClientContext& context, const db::OpenFileInfo& file);
/// Returns a version without a request, where the store allows that: see `ObjectStore::AssumeVersion`.
FileVersion AssumedVersionOf(db::ClientContext& context, const std::string& path, uint64_t size,
                             const std::string& table_id);
std::unique_ptr<InputFile> OpenFile(db::ClientContext& context, const db::OpenFileInfo& file,
                                    const FileVersion& version);

}  // namespace winnow::host
