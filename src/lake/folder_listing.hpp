#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lake/file_version.hpp"

namespace winnow {

/// The local files that a glob matches, in the order in which DuckDB lists them, and the folders that were looked
/// into. While none of those folders changes, the same files match.
class FolderListing {
 public:
  using NameMatcher = std::function<bool(std::string_view name, std::string_view pattern)>;

  /// Whether `glob` has wildcards, and nothing that a host would first expand or tidy: `~`, `.`, doubled slashes.
  static bool CanList(std::string_view glob);

  /// Where the last wildcard in the name of a folder ends, and what is matched within such folders begins. Nothing if
  /// there is none, or if the glob goes to any depth.
  static std::optional<size_t> EndOfFolders(std::string_view glob);

  FolderListing(std::string_view glob, const NameMatcher& matches);
  /// Matches a relative glob within each of `folders`, whose names are taken as they are.
  FolderListing(std::span<const std::string> folders, std::string_view glob, const NameMatcher& matches);
  /// Has the folders that match in the place of files. It looks into none of them.
  static FolderListing OfFolders(std::string_view glob, const NameMatcher& matches);

  const std::vector<std::string>& files() const { return files_; }
  /// Costs one `stat` per folder. It says nothing of the files' contents.
  bool IsCurrent() const;
  size_t memory_used() const;

 private:
  class Walk;

  FolderListing() = default;

  struct Folder {
    std::string path;
    std::optional<FileVersion> version;  ///< None if it didn't exist.
  };

  std::vector<std::string> files_;
  std::vector<Folder> folders_;
  bool can_be_reused_ = true;
};

/// Whether a file is one of the markers and checksums that writers and desktops leave beside data files.
bool IsStrayFile(std::string_view path);

}  // namespace winnow
