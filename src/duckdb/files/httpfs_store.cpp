#include "duckdb/files/httpfs_store.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "types/error.hpp"

namespace winnow::host::httpfs {
namespace {

constexpr auto kSchemes = std::to_array<std::string_view>({"s3", "s3a", "s3n", "gs", "gcs", "r2"});

bool IsOn(db::ClientContext& context, const char* setting) {
  db::Value value;
  return context.TryGetCurrentSetting(setting, value) && !value.IsNull() && value.GetValue<bool>();
}

db::unique_ptr<db::MultiFileList> StartListing(db::ClientContext& context, const std::string& glob) {
  // httpfs would give the glob back as a file, and a table would seem to be empty.
  if (IsOn(context, "s3_url_compatibility_mode")) {
    throw FileError(FileError::Kind::kUnreadable, glob, "httpfs lists nothing while s3_url_compatibility_mode is on");
  }
  return db::FileSystem::GetFileSystem(context).GlobFileList(glob, db::FileGlobOptions::ALLOW_EMPTY);
}

}  // namespace

bool Serves(db::ClientContext& context, const std::string& path) {
  const auto is_scheme = [](std::string_view name) { return std::ranges::count(kSchemes, name) > 0; };
  const size_t end = path.find("://");
  return end != std::string::npos && is_scheme(std::string_view(path).substr(0, end)) &&
         context.db->ExtensionIsLoaded("httpfs") &&
         std::ranges::none_of(db::FileSystem::GetFileSystem(context).ListSubSystems(), is_scheme);
}

std::vector<db::OpenFileInfo> Files(db::ClientContext& context, const std::string& glob) {
  return StartListing(context, glob)->GetAllFiles();
}

bool HasFiles(db::ClientContext& context, const std::string& glob) { return !StartListing(context, glob)->IsEmpty(); }

std::optional<int64_t> ModifiedMillis(const db::OpenFileInfo& listed) {
  if (!listed.extended_info || !listed.extended_info->options.contains("last_modified")) {
    return std::nullopt;
  }
  return listed.extended_info->options.at("last_modified").GetValue<db::timestamp_t>().value / 1000;
}

db::OpenFileInfo Described(db::ClientContext& context, db::OpenFileInfo file, const FileVersion& version) {
  // The time is made up, so it must not get into a cache that outlives the query.
  if (!file.extended_info && !version.tag.empty() && Serves(context, file.path) &&
      !IsOn(context, "enable_http_metadata_cache")) {
    file.extended_info = db::make_shared_ptr<db::ExtendedOpenFileInfo>();
    file.extended_info->options = {{"file_size", db::Value::UBIGINT(version.size)},
                                   {"etag", db::Value(version.is_assumed ? "" : version.tag)},
                                   {"last_modified", db::Value::TIMESTAMP(db::timestamp_t(0))}};
  }
  return file;
}

}  // namespace winnow::host::httpfs
