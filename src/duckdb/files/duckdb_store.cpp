#include "duckdb/files/duckdb_store.hpp"

#include <algorithm>
#include <set>
#include <string_view>

#include "duckdb/errors.hpp"
#include "duckdb/files/cached_file.hpp"
#include "duckdb/files/file_access.hpp"
#include "duckdb/files/file_list.hpp"
#include "duckdb/files/fsspec_store.hpp"
#include "duckdb/files/httpfs_store.hpp"
#include "duckdb/files/io_pool.hpp"
#include "io/local_folder.hpp"

namespace winnow::host {
namespace {

/// Returns a glob that matches only this text.
std::string Escaped(const std::string& text) {
  std::string glob;
  for (const char character : text) {
    const bool is_wildcard = character == '*' || character == '?' || character == '[';
    glob += is_wildcard ? std::string{'[', character, ']'} : std::string{character};
  }
  return glob;
}

std::string NameOf(const db::OpenFileInfo& file) { return file.path.substr(file.path.rfind('/') + 1); }

std::vector<db::OpenFileInfo> FilesInBucket(db::ClientContext& context, const std::string& stem, const char* wildcard) {
  return NamingUnreadable(stem, [&] { return httpfs::Files(context, Escaped(stem) + wildcard); });
}

std::vector<std::string> ListRemoteFolder(db::ClientContext& context, const std::string& folder) {
  db::FileSystem& files = db::FileSystem::GetFileSystem(context);
  std::set<std::string> names;
  // Some file systems give whole paths, and those of all objects below the folder.
  const auto add = [&](const std::string& path, bool /*is_folder*/) {
    const size_t start = path.starts_with(folder + "/") ? folder.size() + 1 : 0;
    names.insert(path.substr(start, path.find('/', start) - start));
  };
  if (httpfs::Serves(context, folder)) {
    for (const db::OpenFileInfo& file : FilesInBucket(context, folder + '/', "**")) {
      add(file.path, false);
    }
    return {names.begin(), names.end()};
  }
  try {
    NamingUnreadable(folder, [&] { files.ListFiles(folder, add); });
  } catch (const FileError& error) {
    const auto is = [&](const std::string& cause) {
      return std::string_view(error.what()).find("\": " + cause) != std::string_view::npos;
    };
    if (is("TypeError: string indices")) {  // Without the adapter, s3fs lists in a form that DuckDB can't read.
      for (const db::OpenFileInfo& entry : files.Glob(Escaped(folder) + "/*")) {
        names.insert(NameOf(entry));
      }
    } else if (!is("FileNotFoundError") && !is("NotADirectoryError")) {
      throw;
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace

std::string DuckDbStore::Resolve(const std::string& path) const {
  // The operating system would stop at a NUL, and so open another file than the one that was allowed.
  if (const size_t nul = path.find('\0'); nul != std::string::npos) {
    throw FileError(FileError::Kind::kMalformed, path.substr(0, nul), "its name goes on after a NUL character");
  }
  db::FileSystem& files = db::FileSystem::GetFileSystem(context_);
  std::string resolved = path.starts_with('~') ? files.ExpandPath(path) : WithoutFileScheme(path);
  if (files.IsDisabledForPath(resolved)) {
    throw db::PermissionException("Cannot access \"%s\": its file system has been disabled by configuration",
                                  AsValidText(resolved));
  }
  return resolved;
}

bool DuckDbStore::Exists(const std::string& file) {
  const std::string path = Resolve(file);
  if (MayReadDirectly(context_, path)) {
    return LocalFileExists(path);
  }
  if (const auto store = FsspecStore::Of(context_, path)) {
    return store->Exists(path);
  }
  // `FileExists` gives false on any failure, so a listing, which throws, has to confirm that.
  const std::string name = path.substr(path.rfind('/') + 1);
  return NamingUnreadable(path, [&] { return db::FileSystem::GetFileSystem(context_).FileExists(path); }) ||
         std::ranges::count(ListStarting(path.substr(0, path.rfind('/')), name), name) > 0;
}

bool DuckDbStore::IsFolder(const std::string& path) {
  if (httpfs::Serves(context_, Resolve(path))) {
    return NamingUnreadable(path, [&] { return httpfs::HasFiles(context_, Escaped(path) + "/**"); });
  }
  return !List(path).empty() ||
         NamingUnreadable(path, [&] { return db::FileSystem::GetFileSystem(context_).DirectoryExists(Resolve(path)); });
}

std::vector<std::string> DuckDbStore::List(const std::string& folder) {
  db::FileSystem& files = db::FileSystem::GetFileSystem(context_);
  const std::string path = Resolve(folder);
  if (IsUrl(path)) {
    return NamingUnreadable(path, [&] { return ListRemoteFolder(context_, path); });
  }
  files.DirectoryExists(path);  // It throws unless the settings allow the folder.
  return ListLocalFolder(path);
}

FileVersion DuckDbStore::Version(const std::string& file) {
  return VersionOf(context_, db::OpenFileInfo(Resolve(file)));
}

std::unique_ptr<InputFile> DuckDbStore::Open(const std::string& file, const FileVersion& version) {
  return OpenFile(context_, db::OpenFileInfo(Resolve(file)), version);
}

FileVersion DuckDbStore::AssumeVersion(const std::string& file, uint64_t size, const std::string& table_id) {
  return AssumedVersionOf(context_, Resolve(file), size, table_id);
}

std::vector<std::string> DuckDbStore::ListStarting(const std::string& folder, const std::string& prefix) {
  const std::string stem = Resolve(folder) + '/' + prefix;
  const auto store = db::FileSystem::HasGlob(stem) ? std::nullopt : FsspecStore::Of(context_, stem);
  if (!store && !httpfs::Serves(context_, stem)) {
    return ObjectStore::ListStarting(folder, prefix);
  }
  std::vector<std::string> names;
  std::ranges::transform(store ? store->Files(stem + '*') : FilesInBucket(context_, stem, "*"),
                         std::back_inserter(names), NameOf);
  return names;
}

std::vector<ListedFile> DuckDbStore::ListAfter(const std::string& folder, const std::string& name) {
  const std::string path = Resolve(folder);
  std::vector<ListedFile> files;
  const auto add = [&](const db::OpenFileInfo& file, std::optional<int64_t> modified_millis) {
    files.push_back({.name = NameOf(file),
                     .version = ListedVersion(file) ? std::optional(VersionOf(context_, file)) : std::nullopt,
                     .modified_millis = modified_millis});
  };
  if (const auto store = FsspecStore::Of(context_, path)) {
    for (const auto& [file, modified_millis] : store->FilesAfter(path, name)) {
      add(file, modified_millis);
    }
  } else if (httpfs::Serves(context_, path)) {
    for (const db::OpenFileInfo& file : FilesInBucket(context_, path + '/', "*")) {
      if (NameOf(file) > name) {
        add(file, httpfs::ModifiedMillis(file));
      }
    }
  } else {
    files = ObjectStore::ListAfter(folder, name);
  }
  return files;
}

bool DuckDbStore::SeeksInListing(const std::string& folder) {
  return folder.starts_with("s3") && FsspecStore::Of(context_, Resolve(folder)).has_value();
}

int64_t DuckDbStore::ModifiedMillis(const std::string& file) {
  const std::string path = Resolve(file);
  if (MayReadDirectly(context_, path)) {
    return ObjectStore::ModifiedMillis(path);
  }
  return NamingUnreadable(path, [&] {
    db::FileSystem& files = db::FileSystem::GetFileSystem(context_);
    return files.GetLastModifiedTime(*files.OpenFile(path, db::FileFlags::FILE_FLAGS_READ)).value / 1000;
  });
}

std::unique_ptr<IoPool> DuckDbStore::MakePoolFor(const std::string& path) {
  return IsUrl(Resolve(path)) ? std::make_unique<DuckDbIoPool>(context_) : nullptr;
}

std::unique_ptr<IoPool> DuckDbStore::MakeWorkerPool() {
  return std::make_unique<DuckDbIoPool>(context_, db::TaskSchedulerType::REGULAR);
}

void DuckDbStore::RequireAccess(const std::string& file) {
  db::FileSystem& files = db::FileSystem::GetFileSystem(context_);
  // A path that no file system claims would count as local, so S3's is asked for by name.
  if (files.SubSystemIsDisabled("S3FileSystem")) {
    throw db::PermissionException("Cannot access \"%s\": its file system has been disabled by configuration",
                                  AsValidText(file));
  }
  if (!db::DBConfig::GetConfig(context_).CanAccessFile(file, db::FileType::FILE_TYPE_REGULAR, nullptr)) {
    throw db::PermissionException("Cannot access \"%s\": external access is disabled by configuration",
                                  AsValidText(file));
  }
}

std::unique_ptr<InputFile> DuckDbStore::WithCache(const std::string& file, const FileVersion& version,
                                                  std::unique_ptr<InputFile> opened) {
  return WithFileCache(context_, file, version, std::move(opened));
}

int64_t DuckDbStore::OffsetAt(int64_t instant) {
  constexpr int64_t kQuarterHour = 900'000'000;
  // The clamp keeps an instant within DuckDB's timestamps, with room for any offset.
  constexpr int64_t kFarthest = int64_t{1} << 60;
  instant = std::clamp(instant, -kFarthest, kFarthest);
  const int64_t start = instant - (instant % kQuarterHour + kQuarterHour) % kQuarterHour;
  const std::scoped_lock lock(mutex_);
  if (const auto known = offsets_.find(start); known != offsets_.end()) {
    return known->second;
  }
  const db::Value local =
      db::Value::TIMESTAMPTZ(db::timestamp_tz_t(start)).CastAs(context_, db::LogicalType::TIMESTAMP);
  return offsets_[start] = local.GetValueUnsafe<int64_t>() - start;
}

}  // namespace winnow::host
