#pragma once

#include <memory>
#include <string>

#include "duckdb/files/fsspec_store.hpp"
#include "duckdb/files/hive_tree.hpp"

namespace winnow::host {

/// Returns a tree in an object store, where nothing short of a listing shows a change. It serves one query, and lists
/// no folder twice.
std::shared_ptr<const HiveTree> ListRemoteHiveTree(db::ClientContext& context, FsspecStore store, std::string glob);

}  // namespace winnow::host
