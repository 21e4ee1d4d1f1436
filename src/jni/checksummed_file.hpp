#pragma once

#include <memory>
#include <string>

#include "io/input_file.hpp"

namespace winnow::jni {

/// Checks all that is read of a local `file` against the `.crc` file that Hadoop wrote beside it, as Hadoop's
/// `ChecksumFileSystem` does. Like it, this passes over a `.crc` file that is absent, unreadable or of another format.
std::unique_ptr<InputFile> WithHadoopChecksums(std::unique_ptr<InputFile> file, const std::string& path);

}  // namespace winnow::jni
