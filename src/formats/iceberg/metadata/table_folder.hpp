#pragma once

// Finds a table's metadata file without a catalog.

#include <memory>
#include <optional>
#include <string>

#include "formats/iceberg/metadata/table_metadata.hpp"

namespace winnow::iceberg {

/// Goes by the name alone.
bool IsMetadataFile(const std::string& path);
bool HasMetadataFiles(ObjectStore& store, const std::string& folder);

/// Returns the path of the current metadata file in a table's folder. If only a catalog knows which that is, the
/// result is empty. Throws if the folder has no metadata file at all.
std::string FindCurrentMetadata(ObjectStore& store, const std::string& folder);
/// Returns the metadata file whose number or name is `version`, or for `?` the one with the highest number. Throws if
/// that is more than one.
std::optional<std::string> FindMetadata(ObjectStore& store, const std::string& folder, const std::string& version);
/// Throws the error that says how to name the metadata of a table which needs a catalog.
[[noreturn]] void AskForMetadata(ObjectStore& store, const std::string& folder);

std::shared_ptr<const TableMetadata> LoadMetadata(ObjectStore& store, const std::string& path);

}  // namespace winnow::iceberg
