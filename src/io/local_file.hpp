#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "io/file_version.hpp"
#include "io/input_file.hpp"

namespace winnow {

// Reads local files by direct system calls, which cost a fraction of what a host's file system does. The host must
// check its own access restrictions before it calls these.

struct LocalAccess {
  uint32_t owner = 0;
  uint32_t group = 0;
  uint32_t mode = 0;
};

struct LocalEntry {
  enum class Kind : uint8_t { kFile, kFolder, kOther };
  Kind kind = Kind::kOther;
  FileVersion version;
  LocalAccess access;
  /// Whether the folder's link count is 2. Most file systems add a link for each subfolder, but a few always say 2.
  bool seems_to_lack_folders = false;
};

/// Follows symbolic links. Returns nothing, and leaves the cause in `errno`, if there is nothing to be seen at `path`.
/// The version is cacheable only on a file system that is known to give each change a new time stamp.
std::optional<LocalEntry> StatLocal(const std::string& path);

/// Throws a `FileError` unless `path` is a regular file.
FileVersion LocalFileVersion(const std::string& path);

/// Throws `FileChanged` unless the file still has the bytes of `version`.
std::unique_ptr<InputFile> OpenLocalFile(const std::string& path, const FileVersion& version);

}  // namespace winnow
