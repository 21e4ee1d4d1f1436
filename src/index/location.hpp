#pragma once

// Where a table's index lies.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace winnow::index {

struct Location {
  std::string root;  ///< The table's folder: an absolute path or a URL, with no final slash.
  std::string folder;
};

inline bool IsLocal(std::string_view absolute_path) { return absolute_path.starts_with('/'); }

/// Returns a URL as it is. A local path comes back absolute, and with no `.` or `..` in it.
std::string AbsolutePath(const std::string& path);

/// Returns the folder that holds all that these globs, files or folders stand for, less any Hive folders at its end.
/// A folder must be given with a final slash.
std::string RootOf(std::span<const std::string> patterns, bool are_globs = true);

/// Returns where the index of `root` would lie, and then those of the folders above it, as a glob may cover only a
/// part of a table. `directory` is the user's folder for indexes, or empty. A whole bucket has no place beside it.
std::vector<Location> LocationsFor(const std::string& root, const std::string& directory);

}  // namespace winnow::index
