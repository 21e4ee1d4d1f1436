#pragma once

#include <cstdint>

#include "formats/paimon/metadata/table_folder.hpp"

namespace winnow::paimon {

/// How far into a table a query reads. Each depth includes the ones before it.
enum class Depth : uint8_t {
  kHistory,  ///< The snapshots, tags and consumers of a branch.
  kFiles,    ///< What one snapshot's manifests say.
  kRows,
};

/// Throws if a stored option makes Java read this much of the table in a way that Winnow doesn't follow.
void RequireFollowedOptions(const TableFolder& folder, const Schema& schema, Depth depth);

}  // namespace winnow::paimon
