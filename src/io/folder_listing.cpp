#include "io/folder_listing.hpp"

#include <dirent.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <memory>
#include <system_error>
#include <utility>

#include "io/local_file.hpp"

namespace winnow {
namespace {

constexpr std::string_view kAnyDepth = "**";
constexpr std::string_view kWildcards = "*?[";

bool HasWildcard(std::string_view text) { return text.find_first_of(kWildcards) != std::string_view::npos; }

std::vector<std::string_view> Segments(std::string_view glob) {
  glob.remove_prefix(glob.starts_with('/') ? 1 : 0);
  std::vector<std::string_view> segments;
  for (size_t start = 0; start <= glob.size();) {
    const size_t end = std::min(glob.find('/', start), glob.size());
    segments.push_back(glob.substr(start, end - start));
    start = end + 1;
  }
  return segments;
}

std::string Join(const std::string& folder, std::string_view name) {
  return folder + (folder.empty() || folder.ends_with('/') ? "" : "/") + std::string(name);
}

std::vector<FolderListing::Root> RootOf(std::string_view glob) { return {{.path = glob.starts_with('/') ? "/" : ""}}; }

}  // namespace

class FolderListing::Walk {
 public:
  Walk(std::span<const Root> roots, std::string_view glob, LocalEntry::Kind wanted, const NameMatcher& matches,
       FolderListing& listing)
      : segments_(Segments(glob)), wanted_(wanted), matches_(matches), listing_(listing) {
    for (const Root& root : roots) {
      waiting_.emplace(root.path, root.is_descended ? 0 : 1);
    }
  }

  void Run() {
    std::vector<std::string>& files = listing_.files_;
    size_t sorted = 0;
    while (!waiting_.empty()) {
      const auto next = waiting_.extract(waiting_.begin());
      Visit(next.key(), next.mapped());
      // DuckDB sorts a folder at a time, except that it takes folders together until it has two files.
      if (files.size() >= 2) {
        std::sort(files.begin() + static_cast<ptrdiff_t>(sorted), files.end());
        sorted = files.size();
      }
    }
    listing_.memory_used_ = listing_.Weigh();
  }

 private:
  void Visit(const std::string& folder, size_t segment) {
    const std::string_view pattern = segments_[segment];
    const bool is_last = segment + 1 == segments_.size();
    if (!is_last && !HasWildcard(pattern)) {
      waiting_.emplace(Join(folder, pattern), segment + 1);
      return;
    }
    const bool any_depth = pattern == kAnyDepth;
    if (any_depth && !is_last) {
      waiting_.emplace(folder, segment + 1);
    }
    const std::string here = folder.empty() ? "." : folder;
    const auto status = NoteVersion(here);  // This comes first, so that a change during the read shows later.
    if (any_depth && wanted_ == LocalEntry::Kind::kFolder) {
      const bool is_leaf = status && status->seems_to_lack_folders;
      listing_.roots_.push_back({.path = folder, .is_descended = is_leaf});
      if (is_leaf) {
        listing_.folders_.pop_back();  // Anything added to it is found when it is listed as a root.
        return;
      }
    }
    ForEachEntry(here, [&](const dirent& entry) {
      const std::string_view name = entry.d_name;
      if (!any_depth && !(HasWildcard(pattern) ? matches_(name, pattern) : name == pattern)) {
        return;
      }
      std::string path = Join(folder, name);
      const LocalEntry::Kind kind = KindOf(entry, path, /*follows_links=*/!any_depth);
      if (kind == LocalEntry::Kind::kFolder && (any_depth || !is_last)) {
        waiting_.emplace(std::move(path), any_depth ? segment : segment + 1);
      } else if (kind == wanted_ && is_last) {
        Add(std::move(path));
      }
    });
  }

  void Add(std::string path) {
    if (wanted_ == LocalEntry::Kind::kFile) {
      listing_.files_.push_back(std::move(path));
    } else {
      listing_.roots_.push_back({.path = std::move(path)});
    }
  }

  std::optional<LocalEntry> NoteVersion(const std::string& folder) {
    auto status = StatLocal(folder);
    listing_.folders_.push_back({.path = folder, .version = status ? std::optional(status->version) : std::nullopt});
    listing_.can_be_reused_ &= !status || status->version.is_cacheable;
    return status;
  }

  template <class OnEntry>
  static void ForEachEntry(const std::string& folder, const OnEntry& on_entry) {
    const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()), closedir);
    // DuckDB passes over a folder that it may not read, such as lost+found. Any other failure would lose files.
    if (!entries && errno != ENOENT && errno != ENOTDIR && errno != EACCES) {
      throw FileError(FileError::Kind::kUnreadable, folder, std::generic_category().message(errno));
    }
    for (errno = 0; const dirent* entry = entries ? readdir(entries.get()) : nullptr; errno = 0) {
      if (const std::string_view name = entry->d_name; name != "." && name != "..") {
        on_entry(*entry);
      }
    }
    if (errno != 0) {  // Only `errno` tells a listing that broke off from one that ended.
      throw FileError(FileError::Kind::kUnreadable, folder, std::generic_category().message(errno));
    }
  }

  LocalEntry::Kind KindOf(const dirent& entry, const std::string& path, bool follows_links) {
    if (entry.d_type == DT_REG || entry.d_type == DT_DIR) {
      return entry.d_type == DT_REG ? LocalEntry::Kind::kFile : LocalEntry::Kind::kFolder;
    }
    std::error_code ignored;
    if (std::filesystem::is_symlink(path, ignored)) {
      if (!follows_links) {
        return LocalEntry::Kind::kOther;
      }
      listing_.can_be_reused_ = false;  // Its target can come and go without touching this folder.
    }
    const auto target = StatLocal(path);
    return target ? target->kind : LocalEntry::Kind::kOther;
  }

  std::vector<std::string_view> segments_;
  LocalEntry::Kind wanted_;
  const NameMatcher& matches_;
  FolderListing& listing_;
  std::multimap<std::string, size_t> waiting_;  ///< Folders, each with the segment to match in it.
};

bool FolderListing::CanList(std::string_view glob) {
  const auto segments = Segments(glob);
  const auto needs_tidying = [](std::string_view segment) { return segment.empty() || segment == "."; };
  return HasWildcard(glob) && !glob.starts_with('~') && glob.find('\\') == std::string_view::npos &&
         std::ranges::none_of(segments, needs_tidying) && std::ranges::count(segments, kAnyDepth) <= 1;
}

std::optional<size_t> FolderListing::EndOfFolders(std::string_view glob) {
  const std::string_view folders = glob.substr(0, glob.rfind('/') + 1);
  if (!HasWildcard(folders) || (std::ranges::count(Segments(glob), kAnyDepth) > 0 && !folders.ends_with("/**/"))) {
    return std::nullopt;
  }
  return folders.find('/', folders.find_last_of(kWildcards));
}

FolderListing::FolderListing(std::string_view glob, const NameMatcher& matches)
    : FolderListing(RootOf(glob), glob, matches) {}

FolderListing::FolderListing(std::span<const Root> roots, std::string_view glob, const NameMatcher& matches) {
  Walk(roots, glob, LocalEntry::Kind::kFile, matches, *this).Run();
}

FolderListing FolderListing::OfFolders(std::string_view glob, const NameMatcher& matches) {
  FolderListing listing;
  Walk(RootOf(glob), glob, LocalEntry::Kind::kFolder, matches, listing).Run();
  return listing;
}

bool FolderListing::IsCurrent() const {
  return can_be_reused_ && std::ranges::all_of(folders_, [](const Folder& folder) {
           const auto now = StatLocal(folder.path);
           return now && folder.version ? now->version.SameAs(*folder.version) : !now && !folder.version;
         });
}

size_t FolderListing::Weigh() const {
  size_t used = sizeof(FolderListing);
  for (const std::string& file : files_) {
    used += sizeof(std::string) + file.size();
  }
  for (const Root& root : roots_) {
    used += sizeof(Root) + root.path.size();
  }
  for (const Folder& folder : folders_) {
    used += sizeof(Folder) + folder.path.size();
  }
  return used;
}

bool HasNameOfMarker(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  // Databricks ends the names of its commit markers with the number of a transaction.
  const auto is_commit_marker = [&](std::string_view start) {
    return name.starts_with(start) && name.size() > start.size() &&
           name.find_first_not_of("0123456789", start.size()) == std::string_view::npos;
  };
  return name == "_metadata" || name == "_common_metadata" || name == "_SUCCESS" || name == ".DS_Store" ||
         is_commit_marker("_started_") || is_commit_marker("_committed_") || is_commit_marker("_committed_vacuum") ||
         (name.starts_with('.') && name.ends_with(".crc"));
}

}  // namespace winnow
