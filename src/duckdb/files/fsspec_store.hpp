#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "duckdb/duckdb_api.hpp"
#include "io/file_version.hpp"

namespace winnow::host {

/// Asks an fsspec file system for what DuckDB doesn't: fresh listings with versions, and reads of one version. The
/// Python package answers under a second protocol of the same file system, as `python/winnow/_fsspec.py` describes.
class FsspecStore {
 public:
  /// Returns nothing unless the path is on such a file system.
  static std::optional<FsspecStore> Of(db::ClientContext& context, const std::string& path);

  /// Returns the files that match, sorted, with their versions. If there are `folders`, it looks only into those.
  std::vector<db::OpenFileInfo> Files(const std::string& glob, std::span<const std::string> folders = {}) const;
  /// Returns a folder's files whose names sort after `name`, each with its time of modification in milliseconds if the
  /// listing has that.
  std::vector<std::pair<db::OpenFileInfo, std::optional<int64_t>>> FilesAfter(const std::string& folder,
                                                                              const std::string& name) const;
  std::vector<std::string> Folders(const std::string& glob) const;
  /// Throws if the store can't tell.
  bool Exists(const std::string& path) const;
  /// Returns nothing if the store gives no version for the file.
  std::optional<FileVersion> Version(const std::string& path) const;
  /// Returns a text that changes whenever the file system may have other keys. It is the end of each tag.
  std::string Login() const;

  /// Returns a path under which that version of the file can be read, with one request for each read.
  std::string PathToRead(const std::string& path, const FileVersion& version) const;
  /// Returns such a path for DuckDB's bind. Reads of the footer through it are cached.
  std::string PathToBind(const std::string& path, const FileVersion& version) const;

 private:
  FsspecStore(db::FileSystem& files, std::string prefix) : files_(files), prefix_(std::move(prefix)) {}

  std::vector<std::string> Ask(const std::string& question) const;

  db::FileSystem& files_;
  std::string prefix_;
};

/// Returns the version that a listing by httpfs or an `FsspecStore` has attached to a file, if any.
std::optional<FileVersion> ListedVersion(const db::OpenFileInfo& file);

}  // namespace winnow::host
