#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "io/file_version.hpp"
#include "io/input_file.hpp"
#include "io/lru_cache.hpp"

namespace winnow {

/// A file that never changes, as parsed.
struct ParsedFile {
  virtual ~ParsedFile() = default;
  size_t memory_used() const { return bytes; }

  FileVersion version;
  size_t bytes = 0;
};

using ManifestCache = LruCache<ParsedFile>;

/// The session's time zone, which a format uses where its Java library uses the machine's. Times are in microseconds.
class TimeZone {
 public:
  virtual ~TimeZone() = default;

  virtual int64_t OffsetAt(int64_t instant) = 0;

  int64_t ToLocal(int64_t instant) { return instant + OffsetAt(instant); }
  /// Where clocks go back, the earlier of the two.
  int64_t ToInstant(int64_t local) {
    constexpr int64_t kDay = 86'400'000'000;
    const int64_t by_earlier = local - OffsetAt(local - kDay);
    const int64_t by_later = local - OffsetAt(local + kDay);
    return ToLocal(by_earlier) != local && ToLocal(by_later) == local ? by_later : by_earlier;
  }
};

/// What reading a table needs of its host. Each thread of a scan may call it. Its answers are as of now, and what it
/// can't or may not look at is an error, never an absence.
class ObjectStore : public TimeZone {
 public:
  virtual bool Exists(const std::string& file) = 0;
  virtual bool IsFolder(const std::string& path) = 0;
  /// The names in a folder, in any order. None if there is no such folder.
  virtual std::vector<std::string> List(const std::string& folder) = 0;
  /// Throws a `FileError` for a file that is missing.
  virtual FileVersion Version(const std::string& file) = 0;
  virtual std::unique_ptr<InputFile> Open(const std::string& file, const FileVersion& version) = 0;

  virtual ManifestCache& manifests() = 0;
  virtual void CheckInterrupt() = 0;

  std::string Read(const std::string& file) { return Read(file, Version(file)); }

  /// `parse` gets the file's bytes, unless its `T` is in the cache. `parse_key` spells all else that it goes by.
  /// If the file never changes, `referrer` is the version of the one that names it: see `VersionOfImmutable`.
  template <class T, class Parse>
  std::shared_ptr<const T> Load(const std::string& file, const std::string& parse_key, const Parse& parse,
                                const FileVersion& referrer = {}) {
    const FileVersion version = VersionOfImmutable(file, referrer);
    const std::string key = file + '\0' + parse_key;
    auto known = std::dynamic_pointer_cast<const T>(manifests().Find(key));
    if (known && known->version.SameAs(version)) {
      return known;
    }
    auto parsed = std::make_shared<T>(NamingFile(file, [&] { return parse(Read(file, version)); }));
    parsed->version = version;
    if (version.is_cacheable) {
      manifests().Put(key, parsed);
    }
    return parsed;
  }

 private:
  /// On an object store, a version costs a request. The query has just seen the `referrer` under its own credentials,
  /// so if that is as it was, then so is a file that never changes.
  FileVersion VersionOfImmutable(const std::string& file, const FileVersion& referrer) {
    if (referrer.tag.empty() || !referrer.is_cacheable) {
      return Version(file);
    }
    const std::string key = referrer.tag + '\0' + std::to_string(referrer.credentials) + '\0' + file;
    if (const auto known = manifests().Find(key)) {
      return known->version;
    }
    const auto seen = std::make_shared<ParsedFile>();
    seen->version = Version(file);
    seen->bytes = sizeof(ParsedFile) + seen->version.tag.size();
    if (seen->version.is_cacheable) {
      manifests().Put(key, seen);
    }
    return seen->version;
  }

  std::string Read(const std::string& file, const FileVersion& version) {
    constexpr uint64_t kMaxBytes = uint64_t{1} << 30;
    NamingFile(file, [&] { Require(version.size <= kMaxBytes, "a metadata file is larger than 1 GiB"); });
    std::string bytes(version.size, '\0');
    Open(file, version)->Read({.size = version.size}, reinterpret_cast<uint8_t*>(bytes.data()));
    return bytes;
  }
};

}  // namespace winnow
