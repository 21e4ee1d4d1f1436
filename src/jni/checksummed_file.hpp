#pragma once

#include <memory>
#include <string>

#include "io/input_file.hpp"

namespace winnow::jni {

/// Wraps a local `file` so that each read is checked against the `.crc` file that Hadoop wrote beside it. Like Hadoop's
/// `ChecksumFileSystem`, it ignores a `.crc` file that is absent, unreadable or of another format.
std::unique_ptr<InputFile> WithHadoopChecksums(std::unique_ptr<InputFile> file, const std::string& path);

}  // namespace winnow::jni
