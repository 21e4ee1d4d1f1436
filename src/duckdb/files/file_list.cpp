#include "duckdb/files/file_list.hpp"

#include <array>
#include <cstring>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "duckdb/database_state.hpp"
#include "duckdb/files/file_access.hpp"
#include "duckdb/files/fsspec_store.hpp"
#include "duckdb/files/httpfs_store.hpp"
#include "duckdb/files/query_memo.hpp"
#include "io/local_file.hpp"

namespace winnow::host {
namespace {

/// Returns the type that DuckDB would guess for a Hive key if this were its only value.
db::LogicalTypeId GuessedType(db::ClientContext& context, const std::string& value) {
  using Id = db::LogicalTypeId;
  if (db::HivePartitioning::IsNull(value)) {
    return Id::SQLNULL;
  }
  for (const Id type : {Id::DATE, Id::TIMESTAMP, Id::BIGINT}) {
    if (db::Value(value).TryCastAs(context, type, nullptr, /*strict=*/true)) {
      return type;
    }
  }
  return Id::VARCHAR;
}

bool IsLocal(std::string_view path) { return !IsUrl(path) && !path.starts_with("file:") && !path.starts_with('~'); }

bool IsLocalFileSystemDisabled(db::ClientContext& context) {
  return db::FileSystem::GetFileSystem(context).SubSystemIsDisabled("LocalFileSystem");
}

bool AllowsEveryLocalPath(db::ClientContext& context) {
  return db::Settings::Get<db::EnableExternalAccessSetting>(context) && !IsLocalFileSystemDisabled(context);
}

std::vector<db::OpenFileInfo> ListWithDuckDb(db::ClientContext& context, const std::string& pattern,
                                             bool allows_empty) {
  db::FileGlobInput options(db::FileGlobOptions::FALLBACK_GLOB, "parquet");
  options.allow_empty = allows_empty;
  const std::vector<db::OpenFileInfo> files =
      db::GlobMultiFileList(context, db::vector<std::string>{pattern}, options).GetAllFiles();
  // A marker that is asked for by name is read.
  return HasNameOfMarker(pattern) ? files : WithoutStrays(context, files);
}

/// Returns the listing that a cache or this query has, or makes one for them. It is null where there is none to share.
std::shared_ptr<const FileList> SharedListing(db::ClientContext& context, const std::string& pattern) {
  if (const auto glob = AsLocalGlob(context, pattern)) {
    return CachedListing(context, *glob, [&] { return FolderListing(*glob, MatchesName); });
  }
  if (httpfs::Serves(context, pattern)) {
    return QueryMemo::Get<FileList>(context, pattern, [&] {
      return std::make_shared<const FileList>(ListWithDuckDb(context, pattern, /*allows_empty=*/true), context);
    });
  }
  const auto store = FsspecStore::Of(context, pattern);
  if (!store) {
    return nullptr;
  }
  return QueryMemo::Get<FileList>(context, pattern, [&] {
    std::vector<db::OpenFileInfo> files = store->Files(pattern);
    if (files.empty() && !db::FileSystem::HasGlob(pattern)) {
      files = store->Files(pattern + (pattern.ends_with('/') ? "" : "/") + "**/*.parquet");
    }
    return std::make_shared<const FileList>(WithoutStrays(context, files), context);
  });
}

}  // namespace

std::string HiveShapes::Of(const std::string& path) {
  std::string shape;
  for (const auto& [key, value] : db::HivePartitioning::Parse(path)) {
    const auto [known, is_new] = type_of_value_.try_emplace(value);
    known->second = is_new ? GuessedType(context_, value) : known->second;
    shape += key + '=' + std::to_string(static_cast<int>(known->second)) + '/';
  }
  return shape;
}

FileList::FileList(std::vector<db::OpenFileInfo> listed, db::ClientContext& context) : files(std::move(listed)) {
  HiveShapes shapes(context);
  std::unordered_set<std::string> seen;
  std::string_view last_folder;
  for (size_t i = 0; i < files.size(); ++i) {
    const std::string& path = files[i].path;
    const std::string_view folder = FolderOf(path);
    if (std::exchange(last_folder, folder) == folder && i > 0) {
      continue;
    }
    if (seen.insert(shapes.Of(path)).second) {
      hive_samples.push_back(i);
    }
  }
}

bool IsStrayFile(db::ClientContext& context, const db::OpenFileInfo& file) {
  constexpr uint64_t kFrameBytes = 12;  // Parquet's mark at both ends, and the size of its footer.
  if (!HasNameOfMarker(file.path)) {
    return false;
  }
  if (file.path.ends_with(".crc")) {  // There is one for each data file, which is too many to look into.
    return true;
  }
  try {
    const FileVersion version = VersionOf(context, file);
    std::array<uint8_t, 8> tail{};
    if (version.size > kFrameBytes) {
      OpenFile(context, file, version)->Read({.offset = version.size - tail.size(), .size = tail.size()}, tail.data());
    }
    // A summary such as `_metadata` is Parquet too, but is nothing but a footer.
    return std::memcmp(&tail[4], "PAR", 3) != 0 || Load<uint32_t>(tail.data()) + kFrameBytes >= version.size;
  } catch (const FileError&) {
    return true;  // A writer may remove its marker at any time.
  }
}

bool MatchesName(std::string_view name, std::string_view pattern) {
  return db::Glob(name.data(), name.size(), pattern.data(), pattern.size());
}

std::optional<std::string> AsLocalGlob(db::ClientContext& context, std::string pattern) {
  if (pattern.empty() || !IsLocal(pattern) || !AllowsEveryLocalPath(context) ||
      !db::Settings::Get<db::FileSearchPathSetting>(context).empty()) {
    return std::nullopt;
  }
  if (!db::FileSystem::HasGlob(pattern)) {
    const auto entry = StatLocal(pattern);
    if (!entry || entry->kind != LocalEntry::Kind::kFolder) {
      return std::nullopt;
    }
    pattern += "/**/*.parquet";
  }
  pattern = db::Path::FromString(pattern).ToString();
  return FolderListing::CanList(pattern) ? std::optional(pattern) : std::nullopt;
}

std::shared_ptr<const FileList> CachedListing(db::ClientContext& context, const std::string& key,
                                              const std::function<FolderListing()>& list) {
  LruCache<ListedGlob>& cache = DatabaseState::Of(context).globs;
  if (const auto known = cache.Find(key); known && known->listing.IsCurrent()) {
    return known->files;
  }
  FolderListing listing = list();
  auto files = std::make_shared<const FileList>(WithoutStrays(context, listing.files()), context);
  cache.Put(key, std::make_shared<const ListedGlob>(ListedGlob{.listing = std::move(listing), .files = files}));
  return files;
}

std::shared_ptr<const FileList> ListFiles(db::ClientContext& context, const std::vector<std::string>& patterns,
                                          bool allows_empty) {
  std::vector<db::OpenFileInfo> files;
  for (const std::string& pattern : patterns) {
    auto listed = SharedListing(context, pattern);
    // With no match, DuckDB tries the pattern as a plain name, and then raises its own error.
    const bool has_matched = listed && !listed->files.empty();
    if (has_matched && patterns.size() == 1) {
      return listed;
    }
    const auto matched = has_matched ? listed->files : ListWithDuckDb(context, pattern, allows_empty);
    files.insert(files.end(), matched.begin(), matched.end());
  }
  return std::make_shared<const FileList>(std::move(files), context);
}

bool MayAccess(db::ClientContext& context, const std::string& path) {
  return db::Settings::Get<db::EnableExternalAccessSetting>(context) ||
         db::DBConfig::GetConfig(context).CanAccessFile(path, db::FileType::FILE_TYPE_REGULAR,
                                                        db::ClientData::Get(context).file_opener.get());
}

bool MayReadDirectly(db::ClientContext& context, const std::string& path) {
  return IsLocal(path) && !IsLocalFileSystemDisabled(context) && MayAccess(context, path);
}

}  // namespace winnow::host
