#include "index/location.hpp"

#include <common/xxhash.h>

#include <algorithm>
#include <filesystem>

#include "io/paths.hpp"

namespace winnow::index {
namespace {

constexpr const char* kFolderSuffix = ".winnow";
/// Each place on an object store costs a request.
constexpr size_t kMaxRemoteLocations = 3;

/// Returns the length of a URL's scheme and bucket, or 0 for a local path.
size_t EndOfBucket(const std::string& path) {
  return IsLocal(path) ? 0 : std::min(path.size(), path.find('/', path.find("://") + 3));
}

/// Hosts spell one store's scheme differently, as `s3` and `s3a`, so the name doesn't depend on it.
std::string NameInDirectory(const std::string& root) {
  const std::string_view place = std::string_view(root).substr(IsLocal(root) ? 0 : root.find("://") + 3);
  std::string name = root.substr(root.rfind('/') + 1);
  constexpr size_t kMaxNameBytes = 100;
  if (name.size() > kMaxNameBytes || name.find_first_of("*?[") != std::string::npos) {
    name = "table";
  }
  return name + '-' + std::to_string(XXH64(place.data(), place.size(), 0)) + kFolderSuffix;
}

}  // namespace

std::string AbsolutePath(const std::string& path) {
  std::string plain = WithoutFileScheme(path);
  if (!IsLocal(plain) && plain.find("://") != std::string::npos) {
    return plain;
  }
  if (!IsLocal(plain)) {
    std::error_code ignored;  // With no working directory, no relative path can be read either.
    plain = std::filesystem::current_path(ignored).string() + '/' + plain;
  }
  // A query asks this for each file, and most paths are spared the parsing.
  const bool is_tidy = plain.find("/.") == std::string::npos && plain.find("//") == std::string::npos;
  return is_tidy ? plain : std::filesystem::path(plain).lexically_normal().string();
}

std::string RootOf(std::span<const std::string> patterns, bool are_globs) {
  std::string root;
  for (const std::string& pattern : patterns) {
    const std::string fixed = pattern.substr(0, pattern.find_first_of(are_globs ? "*?[" : ""));
    const std::string folder = AbsolutePath(fixed.substr(0, fixed.rfind('/') + 1));
    root = &pattern == patterns.data() ? folder : std::string(root.begin(), std::ranges::mismatch(root, folder).in1);
  }
  root.erase(std::min(root.size(), root.rfind('/')));
  if (!IsLocal(root) && root.find("://") == std::string::npos) {
    return "";
  }
  while (root.size() > EndOfBucket(root) && root.find('=', root.rfind('/')) != std::string::npos) {
    root.erase(root.rfind('/'));
  }
  return root;
}

std::vector<Location> LocationsFor(const std::string& root, const std::string& directory) {
  const std::string shared = directory.empty() ? "" : WithoutFinalSlashes(AbsolutePath(directory)) + '/';
  std::vector<Location> locations;
  for (std::string folder = root; !folder.empty(); folder.erase(folder.rfind('/'))) {
    // What lies beside a bucket is another bucket, which anyone could own.
    const bool is_bucket = folder.size() <= EndOfBucket(folder);
    if (!is_bucket || !shared.empty()) {
      locations.push_back(
          {.root = folder, .folder = shared.empty() ? folder + kFolderSuffix : shared + NameInDirectory(folder)});
    }
    if (is_bucket || (locations.size() == kMaxRemoteLocations && !IsLocal(locations.back().folder))) {
      break;
    }
  }
  return locations;
}

}  // namespace winnow::index
