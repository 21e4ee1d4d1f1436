#pragma once

// Works out who may read and write local files, so that what is derived from them is no more open than they are.

#include <optional>
#include <string>
#include <unordered_map>

#include "io/local_file.hpp"

namespace winnow {

/// Some of the people who may read something, beside its owner. The default is nobody.
struct Readers {
  bool is_everyone = false;
  std::optional<uint32_t> group = {};

  static Readers Everyone() { return {.is_everyone = true}; }

  /// Keeps only those who are among the others too.
  void Narrow(const Readers& others);

  bool operator==(const Readers&) const = default;
};

/// Finds who can surely read files, which takes getting through each folder above them. For one thread.
class ReadersFinder {
 public:
  /// Gives nobody for a path that isn't local, or that has an access control list on its way.
  Readers Of(const std::string& absolute_path);

 private:
  Readers OfFolder(const std::string& real_path);

  std::unordered_map<std::string, Readers> of_folders_;
  std::unordered_map<std::string, std::string> real_folders_;
};

/// Whether all who could have written a file in `folder` are the user, root, or people who can write to the local
/// folder `table` anyway. `table` may be empty.
bool HasOnlyTrustedWriters(const LocalAccess& file, const std::string& folder, const std::string& table);

}  // namespace winnow
