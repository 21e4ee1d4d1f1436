#include "duckdb/paimon_store.hpp"

#include <algorithm>

#include "duckdb/file_access.hpp"

namespace winnow::host {

std::string WithoutFileScheme(const std::string& path) {
  return path.starts_with("file:/") ? path.substr(path.starts_with("file:///") ? 7 : 5) : path;
}

std::string PaimonStore::Resolve(const std::string& path) const {
  return path.starts_with('~') ? db::FileSystem::GetFileSystem(context_).ExpandPath(path) : WithoutFileScheme(path);
}

bool PaimonStore::Exists(const std::string& file) {
  return db::FileSystem::GetFileSystem(context_).FileExists(Resolve(file));
}

bool PaimonStore::IsFolder(const std::string& path) {
  return db::FileSystem::GetFileSystem(context_).DirectoryExists(Resolve(path)) || !List(path).empty();
}

std::vector<std::string> PaimonStore::List(const std::string& folder) {
  db::FileSystem& files = db::FileSystem::GetFileSystem(context_);
  const std::string path = Resolve(folder);
  std::vector<std::string> names;
  const auto add = [&](std::string name, bool /*is_folder*/) {
    name.erase(name.find_last_not_of('/') + 1);
    names.push_back(name.substr(name.rfind('/') + 1));  // Some file systems give whole paths.
  };
  // An object store may deny that a folder exists, and fsspec fails to list one that doesn't.
  if (files.DirectoryExists(path) || db::FileSystem::IsRemoteFile(path)) {
    try {
      files.ListFiles(path, add);
    } catch (const std::exception& error) {
      if (std::string_view(error.what()).find("FileNotFoundError") == std::string_view::npos ||
          files.DirectoryExists(path)) {
        throw;
      }
    }
  }
  return names;
}

FileVersion PaimonStore::Version(const std::string& file) {
  return VersionOf(context_, db::OpenFileInfo(Resolve(file)));
}

std::unique_ptr<parquet::InputFile> PaimonStore::Open(const std::string& file, const FileVersion& version) {
  return OpenFile(context_, db::OpenFileInfo(Resolve(file)), version);
}

int64_t PaimonStore::OffsetAt(int64_t instant) {
  constexpr int64_t kQuarterHour = 900'000'000;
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
