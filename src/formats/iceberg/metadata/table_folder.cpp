#include "formats/iceberg/metadata/table_folder.hpp"

#include <algorithm>
#include <array>
#include <charconv>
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

/// Returns them by ascending number.
std::vector<MetadataName> ListMetadata(ObjectStore& store, const std::string& folder) {
  std::vector<MetadataName> found;
  for (const std::string& name : store.List(folder + "/metadata")) {
    if (auto parsed = ParseMetadataName(name)) {
      found.push_back(std::move(*parsed));
    }
  }
  std::ranges::sort(found, {}, [](const MetadataName& each) { return std::tie(each.number, each.name); });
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

/// The hint is written after the commit, and so may lag behind.
std::optional<std::string> FollowHint(ObjectStore& store, const std::string& folder) {
  const std::string hint = ReadHint(store, folder);
  const std::string start = folder + "/metadata/";
  uint64_t number = 0;
  if (hint.empty() ||
      std::from_chars(hint.data(), hint.data() + hint.size(), number).ptr != hint.data() + hint.size()) {
    return hint.empty() || hint.starts_with('v') ? std::nullopt : store.FindAny(start + hint, kSuffixes);
  }
  std::optional<std::string> current;
  while (auto file = store.FindAny(start + 'v' + std::to_string(number++), kSuffixes)) {
    store.CheckInterrupt();
    current = std::move(file);
  }
  return current;
}

}  // namespace

bool IsMetadataFile(const std::string& path) {
  return std::ranges::any_of(kSuffixes, [&](std::string_view suffix) { return path.ends_with(suffix); });
}

bool HasMetadataFiles(ObjectStore& store, const std::string& folder) {
  return store.Exists(folder + "/metadata/version-hint.text") || !ListMetadata(store, folder).empty();
}

std::string FindCurrentMetadata(ObjectStore& store, const std::string& folder) {
  if (auto hinted = FollowHint(store, folder)) {
    return std::move(*hinted);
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
  const uint64_t highest = found.empty() ? 0 : found.back().number;
  std::erase_if(found, [&](const MetadataName& each) {
    return version == "?" ? each.number != highest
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
