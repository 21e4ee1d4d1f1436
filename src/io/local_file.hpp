#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "io/file_version.hpp"
#include "io/input_file.hpp"

namespace winnow {

// Direct system calls, which cost a fraction of a host's file system. The host checks access before it uses them.

struct LocalEntry {
  enum class Kind : uint8_t { kFile, kFolder, kOther };
  Kind kind = Kind::kOther;
  FileVersion version;
  /// Most file systems count a link for each folder within a folder, and two more. A few always say two.
  bool seems_to_lack_folders = false;
};

/// Follows symbolic links. Gives nothing, and leaves the cause in `errno`, if there is nothing to be seen at `path`.
/// A version is settled only on a file system that is known to stamp each change.
std::optional<LocalEntry> StatLocal(const std::string& path);

/// Throws a `FileError` unless `path` is a regular file.
FileVersion LocalFileVersion(const std::string& path);

/// Throws `FileChanged` unless the file still has the bytes of `version`.
std::unique_ptr<InputFile> OpenLocalFile(const std::string& path, const FileVersion& version);

}  // namespace winnow
