#include "formats/iceberg/metadata/table_folder.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>
#include <utility>
#include <vector>

#include "encoding/deflate.hpp"

namespace winnow::iceberg {
namespace {

constexpr auto kSuffixes =
    std::to_array<std::string_view>({".gz.metadata.json", ".metadata.json", ".metadata.json.gz"});

/// A file in a table's `metadata` folder. A Hadoop table calls it `v7`, and a catalog's `00007-UUID`.
struct MetadataName {
  std::string name;
  std::string stem;
  uint64_t number = 0;
  /// A Hadoop table commits by creating the file, so the one with the highest number is current.
  bool is_committed = false;
};

std::optional<MetadataName> ParseMetadataName(const std::string& name) {
  const auto* suffix = std::ranges::find_if(kSuffixes, [&](std::string_view each) { return name.ends_with(each); });
  if (suffix == kSuffixes.end() || name.starts_with('.')) {
    return std::nullopt;
  }
  MetadataName parsed{.name = name, .stem = name.substr(0, name.size() - suffix->size())};
  const char* first = parsed.stem.data() + static_cast<int>(name.starts_with('v'));
  const char* end = parsed.stem.data() + parsed.stem.size();
  const auto [stop, error] = std::from_chars(first, end, parsed.number);
  // A Hadoop commit that is under way has a file whose name is just a UUID.
  constexpr size_t kUuidSize = 36;
  if (error != std::errc() || (stop != end && *stop != '-') || parsed.stem.size() == kUuidSize) {
    return std::nullopt;
  }
  parsed.is_committed = name.starts_with('v') && stop == end;
  return parsed;
}

/// Returns them by ascending number, with a catalog's last, as it numbers a table that it takes over from 0.
std::vector<MetadataName> ListMetadata(ObjectStore& store, const std::string& folder, const std::string& prefix = "") {
  const std::string path = folder + "/metadata";
  std::vector<MetadataName> found;
  for (const std::string& name : prefix.empty() ? store.List(path) : store.ListStarting(path, prefix)) {
    if (auto parsed = ParseMetadataName(name)) {
      found.push_back(std::move(*parsed));
    }
  }
  std::ranges::sort(found, {},
                    [](const MetadataName& each) { return std::tuple(!each.is_committed, each.number, each.name); });
  return found;
}

/// Returns the word in the hint, or an empty string. Without one the folder is listed, so any failure is harmless.
std::string ReadHint(ObjectStore& store, const std::string& folder) {
  constexpr const char* kSpace = " \t\r\n\xEF\xBB\xBF";
  constexpr size_t kLongestName = 200;
  try {
    std::string hint = store.Read(folder + "/metadata/version-hint.text");
    hint.erase(hint.find_last_not_of(kSpace) + 1).erase(0, hint.find_first_not_of(kSpace));
    const bool is_word = hint.find_first_not_of("0123456789abcdefv-") == std::string::npos;
    return is_word && hint.size() <= kLongestName ? hint : "";
  } catch (const FileError&) {
    return "";
  }
}

/// Returns the last file in the unbroken run of numbers from `first` on. It lists ten numbers at a time.
std::optional<std::string> FindLastFrom(ObjectStore& store, const std::string& folder, uint64_t first) {
  std::optional<std::string> last;
  std::vector<MetadataName> listed;
  for (uint64_t number = first;; ++number) {
    if (number == first || number % 10 == 0) {
      store.CheckInterrupt();
      listed = ListMetadata(store, folder, 'v' + (number < 10 ? "" : std::to_string(number / 10)));
    }
    const auto found = std::ranges::find_if(
        listed, [&](const MetadataName& each) { return each.is_committed && each.number == number; });
    if (found == listed.end()) {
      return last;
    }
    last = found->name;
  }
}

/// Returns the name of the current file without listing the whole folder, which on an object store may take long.
std::optional<std::string> FollowHint(ObjectStore& store, const std::string& folder) {
  const std::string hint = ReadHint(store, folder);
  uint64_t number = 0;
  if (hint.empty() || hint.starts_with('v')) {
    return std::nullopt;
  }
  if (std::from_chars(hint.data(), hint.data() + hint.size(), number).ptr != hint.data() + hint.size()) {
    const std::vector<MetadataName> named = ListMetadata(store, folder, hint + '.');
    return named.size() == 1 ? std::optional(named[0].name) : std::nullopt;
  }
  // The hint is written after the commit, and so may lag behind. A catalog that has taken the table over ignores it.
  return ListMetadata(store, folder, "0").empty() ? FindLastFrom(store, folder, number) : std::nullopt;
}

}  // namespace

bool IsMetadataFile(const std::string& path) {
  return std::ranges::any_of(kSuffixes, [&](std::string_view suffix) { return path.ends_with(suffix); });
}

bool HasMetadataFiles(ObjectStore& store, const std::string& folder) {
  return store.Exists(folder + "/metadata/version-hint.text") || !ListMetadata(store, folder).empty();
}

std::string FindCurrentMetadata(ObjectStore& store, const std::string& folder) {
  if (const auto hinted = FollowHint(store, folder)) {
    return folder + "/metadata/" + *hinted;
  }
  const std::vector<MetadataName> all = ListMetadata(store, folder);
  if (all.empty()) {
    throw FileError(FileError::Kind::kUnreadable, folder,
                    "it is no Iceberg table, as it has no folder \"metadata\" with a *.metadata.json file");
  }
  return std::ranges::all_of(all, &MetadataName::is_committed) ? FindMetadata(store, folder, "?").value_or("") : "";
}

std::optional<std::string> FindMetadata(ObjectStore& store, const std::string& folder, const std::string& version) {
  std::vector<MetadataName> found = ListMetadata(store, folder);
  const MetadataName newest = found.empty() ? MetadataName() : found.back();
  std::erase_if(found, [&](const MetadataName& each) {
    return version == "?" ? each.number != newest.number || each.is_committed != newest.is_committed
                          : each.name != version && each.stem != version && std::to_string(each.number) != version;
  });
  if (found.size() > 1) {
    throw FileError(FileError::Kind::kMalformed, folder,
                    "both " + found[0].name + " and " + found[1].name + " have that number, and only the table's " +
                        "catalog knows which was committed. Attach the catalog, or give the path of one of them");
  }
  return found.empty() ? std::nullopt : std::optional(folder + "/metadata/" + found[0].name);
}

void AskForMetadata(ObjectStore& store, const std::string& folder) {
  const std::vector<MetadataName> all = ListMetadata(store, folder);
  throw FileError(FileError::Kind::kUnreadable, folder,
                  "only the table's catalog knows which metadata file is current. Attach the catalog, or give the "
                  "path of a metadata file, such as \"" +
                      folder + "/metadata/" + (all.empty() ? "" : all.back().name) +
                      "\". That one has the highest number, which version := '?' takes too, but it may be of a commit "
                      "that failed");
}

std::shared_ptr<const TableMetadata> LoadMetadata(ObjectStore& store, const std::string& path) {
  const bool is_gzip = path.ends_with(kSuffixes.front()) || path.ends_with(kSuffixes.back());
  return store.Load<TableMetadata>(path, "", [&](const std::string& file) {
    return is_gzip ? TableMetadata::Parse(Gunzip(file)) : TableMetadata::Parse(file);
  });
}

}  // namespace winnow::iceberg
