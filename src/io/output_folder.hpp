#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/local_access.hpp"

namespace winnow {

/// A segment of an index that is being written. It appears whole when it is published, and leaves nothing if it never
/// is.
class OutputFile {
 public:
  virtual ~OutputFile() = default;
  virtual void Append(std::string_view bytes) = 0;
  virtual void Publish() = 0;
};

/// The folder of an index, which is the only place where Winnow writes. Any call may throw a `WriteError`.
class OutputFolder {
 public:
  virtual ~OutputFolder() = default;

  /// Makes the folder too, if need be. A store that has no permissions of files ignores `readers`.
  virtual std::unique_ptr<OutputFile> Create(const std::string& name, const Readers& readers) = 0;
  /// A file that is gone already is no error.
  virtual void Remove(const std::string& name) = 0;

  /// Closes a file to all but these readers.
  virtual void Restrict(const std::string& /*name*/, const Readers& /*readers*/) {}
  /// Removes what killed writers have left. With `is_dropped`, it also removes the folder, if that is then empty.
  virtual void Sweep(bool /*is_dropped*/) {}
};

/// The host must check its own access restrictions first.
std::unique_ptr<OutputFolder> OpenLocalOutputFolder(std::string path);

}  // namespace winnow
