#pragma once

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>

namespace winnow {

/// Reports bytes that break their format. Decoders don't know which file they serve, so `NamingFile` adds the path.
class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reports a file that may be sound, but that only the host's reader can read exactly.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The error that a user sees. It names the file, and says what is wrong with it.
class FileError : public std::runtime_error {
 public:
  enum class Kind { kUnreadable, kMalformed };

  FileError(Kind kind, const std::string& path, const std::string& cause)
      : std::runtime_error("Cannot read \"" + path + "\": " + cause), kind_(kind), cause_bytes_(cause.size()) {}

  Kind kind() const { return kind_; }
  std::string cause() const { return what() + std::strlen(what()) - std::min(cause_bytes_, std::strlen(what())); }

 private:
  Kind kind_;
  size_t cause_bytes_;
};

/// Reports that a file has changed since its version was taken. A caller that has used nothing of the old version may
/// start again.
class FileChanged : public FileError {
 public:
  explicit FileChanged(const std::string& path)
      : FileError(Kind::kUnreadable, path, "it changed while the query was reading it") {}
};

/// Reports that a file or folder of an index can't be written.
class WriteError : public std::runtime_error {
 public:
  WriteError(const std::string& path, const std::string& cause)
      : std::runtime_error("Cannot write \"" + path + "\": " + cause) {}
};

/// Runs `work` again, a few times, if a file changes under it.
template <class Work>
auto RetryingIfChanged(const Work& work) {
  // More retries outlast a busier writer, but delay the error for a file that never stops changing.
  constexpr int kMaxRetries = 8;
  for (int retry = 0; retry < kMaxRetries; ++retry) {
    try {
      return work();
    } catch (const FileChanged&) {
      continue;
    }
  }
  return work();
}

[[gnu::always_inline]] inline void Require(bool holds, const char* cause) {
  if (!holds) [[unlikely]] {
    throw FormatError(cause);
  }
}

/// Runs `work`, and blames `path` for any malformed bytes that it meets.
template <class Work>
decltype(auto) NamingFile(const std::string& path, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const FormatError& error) {
    throw FileError(FileError::Kind::kMalformed, path, error.what());
  }
}

}  // namespace winnow
