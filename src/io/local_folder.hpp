#pragma once

#include <string>
#include <vector>

namespace winnow {

// The hosts' file systems say "not there" for what they may not look at, which would make a table look empty or old.
// These throw a `FileError` instead. The host checks its own restrictions before it uses them.

bool LocalFileExists(const std::string& path);
/// The names in a folder. None if there is no such folder.
std::vector<std::string> ListLocalFolder(const std::string& path);

}  // namespace winnow
