#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "index/location.hpp"
#include "index/segment.hpp"

namespace winnow::index {

struct StoredSegment {
  std::string name;
  std::string path;
  std::shared_ptr<const Segment> segment;
};

/// One file in one of an index's segments.
struct Entry {
  uint32_t segment = 0;
  uint32_t file = 0;
};

/// The segments that a table's index had when it was listed. It says nothing of a file but for the very version that
/// it describes, so it can be old but never wrong. It doesn't change once it is shared.
struct Index {
  Location location;
  std::vector<StoredSegment> segments = {};  ///< The newest comes first.
  std::string problem = {};                  ///< Why the first segment that was left out can't be used.
  std::vector<std::string> damaged = {};     ///< The names of those that will never be of use.
  uint64_t last_number = 0;

  /// Reads the heads of the segments. Throws a `FileError` only if the folder can't be listed.
  static Index Open(ObjectStore& store, Location location);

  /// Returns the first of these that has an index of files below the first one's root, or null. It takes a folder that
  /// can't be listed for empty, and reads none but those that the host `allows`.
  static std::shared_ptr<const Index> Find(ObjectStore& store, std::span<const Location> locations,
                                           const std::function<bool(const std::string& folder)>& allows);
  /// `Find` doesn't ask an object store again at once for a folder that was empty. This makes it.
  static void ForgetAbsence(ObjectStore& store, const Location& location);

  /// Whether some segment was built with keys, words or totals, as in `Has(&Definition::keys)`.
  bool Has(std::vector<std::string> Definition::* part) const;

  using Test = std::function<bool(const std::string&)>;
  /// Returns what a build is to index. Several tables may share a folder, so `change` applies to the definition that
  /// most of the build's own files have. If none is indexed, the newest serves, provided that they have its columns.
  Definition DefinitionFor(const DefinitionChange& change, const Test& has_path, const Test& has_column) const;

  const Head& HeadOf(Entry entry) const { return segments[entry.segment].segment->head(); }
  const FileEntry& operator[](Entry entry) const { return HeadOf(entry).files[entry.file]; }

  /// Returns the name under which a file of the table is indexed, and `PathOf` the reverse.
  std::string NameOf(const std::string& path) const;
  std::string PathOf(const std::string& name) const;

  /// Returns the newest entry of this name that `accepts` does.
  template <class Accepts>
  std::optional<Entry> FindEntry(std::string_view name, const Accepts& accepts) const {
    for (uint32_t segment = 0; segment < segments.size(); ++segment) {
      const auto file = segments[segment].segment->Find(name);
      if (const Entry entry{.segment = segment, .file = file.value_or(0)}; file && accepts(entry)) {
        return entry;
      }
    }
    return std::nullopt;
  }

  /// Returns a name that no other writer chooses, and that sorts after those of the segments that were listed.
  std::string NewSegmentName();
};

/// Whether a file's size is enough to tell its version. A local file has a stamp that shows changes, or will have in a
/// moment, so its size never is.
inline bool GoesBySize(const std::string& path, bool is_immutable) {
  return is_immutable && !IsLocal(AbsolutePath(path));
}

/// Whether an entry with the stamp `indexed` describes a file that now has the stamp `now`.
inline bool Describes(const Stamp& indexed, const Stamp& now, bool goes_by_size) {
  return now.shows_changes() && indexed.shows_changes() ? indexed == now : goes_by_size && indexed.size == now.size;
}

/// Runs `work`, which reads a file or folder of an index. A query can do without those, so whatever error a host raises
/// for one, such as a store's refusal, becomes a `FileError`. Only an interrupt goes on as it is.
template <class Work>
decltype(auto) ReadingIndex(ObjectStore& store, const std::string& path, const Work& work) {
  try {
    return NamingFile(path, work);
  } catch (const FileError&) {
    throw;
  } catch (const Unsupported&) {
    throw;
  } catch (const std::exception& error) {
    store.CheckInterrupt();
    throw FileError(FileError::Kind::kUnreadable, path, error.what());
  }
}

bool IsSegmentName(std::string_view name);

}  // namespace winnow::index
