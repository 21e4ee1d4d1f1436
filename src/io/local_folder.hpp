#pragma once

#include <string>
#include <vector>

namespace winnow {

// The hosts' file systems report a path that they may not read as missing, which would make a table look empty or old.
// These functions throw a `FileError` instead. The host must check its own access restrictions before it calls them.

bool LocalFileExists(const std::string& path);
/// Returns the names in a folder, or none if there is no such folder.
std::vector<std::string> ListLocalFolder(const std::string& path);

}  // namespace winnow
