#include "index/index.hpp"

#include <algorithm>
#include <chrono>
#include <random>
#include <stdexcept>
#include <unordered_set>

#include "io/local_access.hpp"
#include "io/local_file.hpp"

namespace winnow::index {
namespace {

/// Arrow, Hive and Spark pass over such a name, in case the index of a part of a table lies within the whole.
constexpr char kSegmentPrefix = '_';
constexpr std::string_view kSegmentSuffix = ".segment";
constexpr size_t kNumberDigits = 10;

/// Says until when a folder on an object store is taken to have no index. A new index goes unused for that long, which
/// costs only time.
struct Absence final : ParsedFile {
  static constexpr std::chrono::seconds kLifetime{60};

  std::chrono::steady_clock::time_point until;
};

std::string KeyOfAbsence(const Location& location) { return location.folder + '\0' + "no index"; }

void NoteAbsence(ObjectStore& store, const Location& location, std::chrono::seconds lifetime) {
  const auto absence = std::make_shared<Absence>();
  absence->bytes = sizeof(Absence);
  absence->until = std::chrono::steady_clock::now() + lifetime;
  store.manifests().Put(KeyOfAbsence(location), absence);
}

bool IsKnownToBeAbsent(ObjectStore& store, const Location& location) {
  if (IsLocal(location.folder)) {
    return !StatLocal(location.folder);
  }
  const auto absence = std::dynamic_pointer_cast<const Absence>(store.manifests().Find(KeyOfAbsence(location)));
  return absence && std::chrono::steady_clock::now() < absence->until;
}

/// A forged segment could hide rows, so it must be no easier to write than the table is.
FileVersion VersionIfTrusted(const std::string& path, const Location& location) {
  const auto entry = StatLocal(path);
  if (!entry || entry->kind != LocalEntry::Kind::kFile) {
    return LocalFileVersion(path);  // It throws the cause.
  }
  if (!HasOnlyTrustedWriters(entry->access, location.folder, IsLocal(location.root) ? location.root : "")) {
    throw Unsupported("someone who can't write the table could have written it");
  }
  return entry->version;
}

StoredSegment OpenSegment(ObjectStore& store, const Location& location, const ListedFile& listed) {
  const std::string path = location.folder + '/' + listed.name;
  FileVersion version = listed.version.value_or(FileVersion());
  if (IsLocal(path) || !listed.version) {
    version = IsLocal(path) ? VersionIfTrusted(path, location) : store.Version(path);
  }
  const auto read = [&] { return std::make_shared<Segment>(*store.Open(path, version)); };
  return {.name = listed.name, .path = path, .segment = store.Cached<Segment>(path, version, "segment", read)};
}

bool HasFilesBelow(const Index& index, const std::string& root) {
  const std::string folder = index.NameOf(root + '/');
  return std::ranges::any_of(index.segments, [&](const StoredSegment& stored) {
    return std::ranges::any_of(stored.segment->head().files,
                               [&](const FileEntry& file) { return file.name.starts_with(folder); });
  });
}

}  // namespace

bool IsSegmentName(std::string_view name) {
  return name.starts_with(kSegmentPrefix) && name.ends_with(kSegmentSuffix) &&
         name.find_first_not_of("0123456789", 1) == 1 + kNumberDigits;
}

Index Index::Open(ObjectStore& store, Location location) {
  Index index{.location = std::move(location)};
  const std::string& folder = index.location.folder;
  std::vector<ListedFile> listed = ReadingIndex(store, folder, [&] { return store.ListAfter(folder, ""); });
  std::erase_if(listed, [](const ListedFile& file) { return !IsSegmentName(file.name); });
  std::ranges::sort(listed, std::greater(), &ListedFile::name);
  index.last_number = listed.empty() ? 0 : std::stoull(listed[0].name.substr(1));

  std::vector<StoredSegment> opened(listed.size());
  std::vector<std::string> problems(listed.size());
  std::vector<uint8_t> is_damaged(listed.size());
  const auto pool = listed.size() > 1 ? store.MakePoolFor(index.location.folder) : nullptr;
  RunTogether(pool.get(), listed.size(), [&](size_t i) {
    try {
      opened[i] = ReadingIndex(store, folder + '/' + listed[i].name,
                               [&] { return OpenSegment(store, index.location, listed[i]); });
      if (opened[i].segment->head().has_unknown_sections) {
        throw Unsupported("it has a section of a kind that this release lacks");
      }
    } catch (const FileError& error) {
      problems[i] = error.what();
      is_damaged[i] = static_cast<uint8_t>(error.kind() == FileError::Kind::kMalformed);
    } catch (const Unsupported& obstacle) {
      problems[i] = "Cannot use all of \"" + folder + '/' + listed[i].name + "\": " + obstacle.what();
    }
  });
  for (size_t i = 0; i < listed.size(); ++i) {
    index.problem = index.problem.empty() ? problems[i] : index.problem;
    if (opened[i].segment) {
      index.segments.push_back(std::move(opened[i]));
    } else if (is_damaged[i] != 0) {
      index.damaged.push_back(listed[i].name);
    }
  }
  return index;
}

std::shared_ptr<const Index> Index::Find(ObjectStore& store, std::span<const Location> locations,
                                         const std::function<bool(const std::string& folder)>& allows) {
  std::vector<const Location*> possible;
  for (const Location& location : locations) {
    if (!IsKnownToBeAbsent(store, location) && allows(location.folder)) {
      possible.push_back(&location);
    }
  }
  std::vector<Index> found(possible.size());
  const auto pool = possible.size() > 1 ? store.MakePoolFor(possible[0]->folder) : nullptr;
  RunTogether(pool.get(), possible.size(), [&](size_t i) {
    try {
      found[i] = Open(store, *possible[i]);
    } catch (const FileError&) {
      found[i] = {};  // Many users may list only their table's own prefix.
    }
    if (found[i].last_number == 0 && !IsLocal(possible[i]->folder)) {
      NoteAbsence(store, *possible[i], Absence::kLifetime);
    }
  });
  for (Index& index : found) {
    const bool is_own = index.location.root == locations[0].root;
    if (index.last_number > 0 && (is_own || HasFilesBelow(index, locations[0].root))) {
      return std::make_shared<const Index>(std::move(index));
    }
  }
  return nullptr;
}

void Index::ForgetAbsence(ObjectStore& store, const Location& location) { NoteAbsence(store, location, {}); }

bool Index::Has(std::vector<std::string> Definition::* part) const {
  return std::ranges::any_of(
      segments, [&](const StoredSegment& each) { return !(each.segment->head().definition.*part).empty(); });
}

Definition Index::DefinitionFor(const DefinitionChange& change, const Test& has_path, const Test& has_column) const {
  if (segments.empty() && !problem.empty() && !change.keys && !change.words && !change.totals) {
    throw std::invalid_argument(problem + ". What the index held is unknown, so give its keys, words and totals again");
  }
  std::vector<std::pair<Definition, size_t>> uses;  // The newest comes first, and so wins a tie.
  std::unordered_set<std::string_view> seen;
  for (const StoredSegment& stored : segments) {
    const Head& head = stored.segment->head();
    auto own = std::ranges::find(uses, head.definition, [](const auto& each) { return each.first; });
    own = own != uses.end() ? own : uses.insert(own, {head.definition, 0});
    own->second += std::ranges::count_if(head.files, [&](const FileEntry& file) {
      return seen.insert(file.name).second && has_path(PathOf(file.name));
    });
  }
  const auto most = std::ranges::max_element(uses, {}, [](const auto& each) { return each.second; });
  const bool applies =
      most != uses.end() && (most->second > 0 || std::ranges::all_of(most->first.Columns(), has_column));
  return change.AppliedTo(applies ? most->first : Definition());
}

std::string Index::NameOf(const std::string& path) const {
  std::string whole = AbsolutePath(path);
  const size_t end_of_root = location.root.size();
  const bool is_below = whole.size() > end_of_root && whole[end_of_root] == '/' && whole.starts_with(location.root);
  return std::move(whole.erase(0, is_below ? end_of_root + 1 : 0));
}

std::string Index::PathOf(const std::string& name) const {
  return IsLocal(name) || name.find("://") != std::string::npos ? name : location.root + '/' + name;
}

std::string Index::NewSegmentName() {
  constexpr uint64_t kMaxNumber = 9'999'999'999;
  last_number = std::min(last_number + 1, kMaxNumber);
  const std::string number = std::to_string(last_number);
  std::random_device random;
  return kSegmentPrefix + std::string(kNumberDigits - number.size(), '0') + number + '-' +
         std::to_string(uint64_t{random()} << 32 | random()) + std::string(kSegmentSuffix);
}

}  // namespace winnow::index
