#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "duckdb/duckdb_api.hpp"
#include "io/folder_listing.hpp"

namespace winnow::host {

/// Tells apart the paths that DuckDB would give different Hive keys or types.
class HiveShapes {
 public:
  explicit HiveShapes(db::ClientContext& context) : context_(context) {}

  /// Returns a text that is equal for two paths if they have the same Hive keys, with the same guessed types.
  std::string Of(const std::string& path);

 private:
  db::ClientContext& context_;
  std::unordered_map<std::string, db::LogicalTypeId> type_of_value_;
};

/// The files that the argument of `read_parquet` stands for, in DuckDB's order.
struct FileList {
  FileList(std::vector<db::OpenFileInfo> listed, db::ClientContext& context);
  /// Leaves `hive_samples` empty.
  explicit FileList(std::vector<db::OpenFileInfo> listed) : files(std::move(listed)) {}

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

/// Whether a file is named like a writer's marker or checksum, such as `_SUCCESS`, and is not Parquet with pages in it.
bool IsStrayFile(db::ClientContext& context, const db::OpenFileInfo& file);

template <class Files>
std::vector<db::OpenFileInfo> WithoutStrays(db::ClientContext& context, const Files& files) {
  std::vector<db::OpenFileInfo> kept;
  for (db::OpenFileInfo file : files) {
    if (!IsStrayFile(context, file)) {
      kept.push_back(std::move(file));
    }
  }
  return kept;
}

/// Matches one name against its part of a glob, as DuckDB does.
bool MatchesName(std::string_view name, std::string_view pattern);

/// Returns the pattern as a glob that Winnow can list without DuckDB's help, or nothing.
std::optional<std::string> AsLocalGlob(db::ClientContext& context, std::string pattern);

/// Returns the cached files under `key` if their folders are unchanged. Otherwise calls `list`, and caches the result.
std::shared_ptr<const FileList> CachedListing(db::ClientContext& context, const std::string& key,
                                              const std::function<FolderListing()>& list);

/// Lists the files that match. Throws DuckDB's own error for a pattern that matches nothing, unless `allows_empty`.
std::shared_ptr<const FileList> ListFiles(db::ClientContext& context, const std::vector<std::string>& patterns,
                                          bool allows_empty);

inline bool IsUrl(std::string_view path) { return path.find("://") != std::string_view::npos; }

/// Returns a path up to and including its last separator, which is the part in which DuckDB looks for Hive keys.
inline std::string_view FolderOf(std::string_view path) { return path.substr(0, path.find_last_of("/\\") + 1); }

/// Whether `enable_external_access`, or a list of allowed paths, lets a query use this file or URL.
bool MayAccess(db::ClientContext& context, const std::string& path);

/// Whether Winnow may open the path with plain system calls: it is local, and DuckDB's settings allow it.
bool MayReadDirectly(db::ClientContext& context, const std::string& path);

}  // namespace winnow::host
