#include "io/local_folder.hpp"

#include <filesystem>
#include <system_error>

#include "types/error.hpp"

namespace winnow {
namespace {

/// A dangling link is an error and not a missing file, as it may lead to a disk that isn't mounted.
void RequireSeenOrAbsent(const std::string& path, std::error_code error) {
  const bool is_absent = error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory ||
                         error == std::errc::filename_too_long;
  if (std::error_code ignored; error && (!is_absent || std::filesystem::is_symlink(path, ignored))) {
    throw FileError(FileError::Kind::kUnreadable, path, error.message());
  }
}

}  // namespace

bool LocalFileExists(const std::string& path) {
  std::error_code error;
  const bool exists = std::filesystem::is_regular_file(path, error);
  RequireSeenOrAbsent(path, error);
  return exists;
}

std::vector<std::string> ListLocalFolder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  RequireSeenOrAbsent(path, error);
  return names;
}

}  // namespace winnow
