#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "duckdb/duckdb_api.hpp"
#include "lake/folder_listing.hpp"

namespace winnow::host {

/// The files that the argument of `read_parquet` stands for, in DuckDB's order.
struct FileList {
  explicit FileList(std::vector<db::OpenFileInfo> listed, db::ClientContext& context);

  std::vector<db::OpenFileInfo> files;
  /// The first file with each combination of Hive keys and guessed types. From these few, DuckDB's own bind comes to
  /// the same columns, types and errors as from all.
  std::vector<size_t> hive_samples;
};

/// A local glob, kept for as long as its folders stay as they are.
struct ListedGlob {
  FolderListing listing;
  std::shared_ptr<const FileList> files;

  size_t memory_used() const { return 2 * listing.memory_used(); }
};

/// Throws DuckDB's own error for a pattern that matches nothing, unless `allows_empty`.
std::shared_ptr<const FileList> ListFiles(db::ClientContext& context, const std::vector<std::string>& patterns,
                                          bool allows_empty);

/// Whether Winnow may open the path with plain system calls: it is local, and DuckDB's settings allow it.
bool MayReadDirectly(db::ClientContext& context, const std::string& path);

}  // namespace winnow::host
