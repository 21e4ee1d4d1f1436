#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/file_version.hpp"

namespace winnow {

/// The local files that a glob matches, in the order in which DuckDB lists them, and the folders that were looked
/// into. While none of those folders changes, the same files match.
class FolderListing {
 public:
  using NameMatcher = std::function<bool(std::string_view name, std::string_view pattern)>;

  /// A folder below which the rest of a glob is matched. Its path is literal, even if it has wildcard characters.
  struct Root {
    std::string path;
    bool is_descended = true;  ///< If not, a leading `**` matches only the folder itself.
  };

  /// Whether `glob` has wildcards, and nothing that a host would first expand or tidy: `~`, `.`, doubled slashes.
  static bool CanList(std::string_view glob);
  /// Returns the position of the slash after the last folder whose name has a wildcard. Returns nothing if there is no
  /// such folder, or if `glob` has a `**` that is not its last folder.
  static std::optional<size_t> EndOfFolders(std::string_view glob);

  FolderListing(std::string_view glob, const NameMatcher& matches);
  FolderListing(std::span<const Root> roots, std::string_view glob, const NameMatcher& matches);
  /// Lists the folders that match as `roots`, and lists no files. It reads a matching folder only under `**`, to find
  /// its subfolders, which become roots of their own.
  static FolderListing OfFolders(std::string_view glob, const NameMatcher& matches);

  const std::vector<Root>& roots() const { return roots_; }
  const std::vector<std::string>& files() const { return files_; }
  /// Whether the same files still match. It costs one `stat` per folder, and says nothing of the files' contents.
  bool IsCurrent() const;
  size_t folder_count() const { return folders_.size(); }
  size_t memory_used() const { return memory_used_; }

 private:
  class Walk;

  FolderListing() = default;
  size_t Weigh() const;

  struct Folder {
    std::string path;
    std::optional<FileVersion> version;  ///< Absent if the folder didn't exist.
  };

  std::vector<std::string> files_;
  std::vector<Root> roots_;
  std::vector<Folder> folders_;
  bool can_be_reused_ = true;
  size_t memory_used_ = 0;
};

/// Whether a file is named like one of the markers and checksums that writers and desktops leave beside data files.
bool HasNameOfMarker(std::string_view path);

}  // namespace winnow
