#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "duckdb/duckdb_api.hpp"
#include "io/file_version.hpp"

namespace winnow::host {

/// What DuckDB doesn't ask of an fsspec file system: fresh listings with versions, and reads of one version. The Python
/// package answers these under a second protocol of the same file system, as `python/winnow/_fsspec.py` describes.
class FsspecStore {
 public:
  /// Nothing unless the path is on such a file system.
  static std::optional<FsspecStore> Of(db::ClientContext& context, const std::string& path);

  /// The files that match, sorted, with their versions. If there are `folders`, it looks only into those.
  std::vector<db::OpenFileInfo> Files(const std::string& glob, std::span<const std::string> folders = {}) const;
  std::vector<std::string> Folders(const std::string& glob) const;
  /// Throws if the store can't tell.
  bool Exists(const std::string& path) const;
  /// Nothing if the store won't say.
  std::optional<FileVersion> Version(const std::string& path) const;

  /// A path under which that version of the file can be read, with one request for each read.
  std::string PathToRead(const std::string& path, const FileVersion& version) const;
  /// The same for DuckDB's bind, whose reads of the footer are remembered.
  std::string PathToBind(const std::string& path, const FileVersion& version) const;

 private:
  FsspecStore(db::FileSystem& files, std::string prefix) : files_(files), prefix_(std::move(prefix)) {}

  std::vector<std::string> Ask(const std::string& question) const;

  db::FileSystem& files_;
  std::string prefix_;
};

/// As a listing of httpfs or of an `FsspecStore` has given it.
std::optional<FileVersion> ListedVersion(const db::OpenFileInfo& file);

}  // namespace winnow::host
