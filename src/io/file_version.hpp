#pragma once

#include <cstdint>
#include <string>

namespace winnow {

/// Identifies one state of a file or folder, so that a cache can tell whether what is at a path has changed.
struct FileVersion {
  uint64_t size = 0;
  int64_t modified_nanos = 0;
  int64_t changed_nanos = 0;
  uint64_t device = 0;
  uint64_t inode = 0;
  std::string tag = {};  ///< An object store's version tag, such as an ETag.
  /// The tag as any client gets it, with no quotes and nothing that a host has added. It is empty if it isn't known.
  std::string store_tag = {};
  /// A digest of the credentials under which the file was seen. A query with others may not be allowed to read it.
  uint64_t credentials = 0;

  /// Whether every later change is sure to give another version. Only then may what was read outlive the query.
  bool is_cacheable = false;
  /// Whether it was taken from a table's metadata, without asking the store: see `ObjectStore::AssumeVersion`.
  bool is_assumed = false;

  bool SameAs(const FileVersion& other) const {
    return size == other.size && modified_nanos == other.modified_nanos && changed_nanos == other.changed_nanos &&
           device == other.device && inode == other.inode && tag == other.tag && credentials == other.credentials;
  }
};

}  // namespace winnow
