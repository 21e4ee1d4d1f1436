#include "duckdb/files/fsspec_store.hpp"

#include <utility>

#include "duckdb/errors.hpp"

namespace winnow::host {
namespace {

constexpr const char* kSizeOption = "file_size";
constexpr const char* kTagOption = "etag";
/// Marks a tag that ends in the name of the adapter's login.
constexpr const char* kHasLoginOption = "winnow_has_login";

/// Parses an entry of the form "size/tag/path".
db::OpenFileInfo ParseListed(const std::string& entry) {
  const size_t end_of_size = entry.find('/');
  const size_t end_of_tag = entry.find('/', end_of_size + 1);
  db::OpenFileInfo file(entry.substr(end_of_tag + 1));
  file.extended_info = db::make_shared_ptr<db::ExtendedOpenFileInfo>();
  file.extended_info->options = {{kSizeOption, db::Value::UBIGINT(std::stoull(entry))},
                                 {kTagOption, entry.substr(end_of_size + 1, end_of_tag - end_of_size - 1)},
                                 {kHasLoginOption, db::Value::BOOLEAN(true)}};
  return file;
}

std::string Listed(const std::string& path, const FileVersion& version) {
  return std::to_string(version.size) + '/' + version.tag + '/' + path;
}

}  // namespace

std::optional<FsspecStore> FsspecStore::Of(db::ClientContext& context, const std::string& path) {
  const size_t end_of_protocol = path.find("://");
  // A list of allowed folders doesn't cover the second protocol.
  if (end_of_protocol == std::string::npos || !db::Settings::Get<db::EnableExternalAccessSetting>(context)) {
    return std::nullopt;
  }
  db::FileSystem& files = db::FileSystem::GetFileSystem(context);
  const std::string prefix = "winnow+" + path.substr(0, end_of_protocol) + "://";
  return !files.IsDisabledForPath(prefix) && files.FileExists(prefix) ? std::optional(FsspecStore(files, prefix))
                                                                      : std::nullopt;
}

std::vector<std::string> FsspecStore::Ask(const std::string& question) const {
  std::vector<std::string> answers;
  for (const db::OpenFileInfo& answer : files_.Glob(prefix_ + question)) {
    answers.push_back(answer.path.substr(prefix_.size()));
  }
  return answers;
}

std::vector<db::OpenFileInfo> FsspecStore::Files(const std::string& glob, std::span<const std::string> folders) const {
  std::string question = "files/" + glob;
  for (const std::string& folder : folders) {
    question += '\0' + folder;
  }
  std::vector<db::OpenFileInfo> files;
  for (const std::string& entry : NamingUnreadable(glob, [&] { return Ask(question); })) {
    files.push_back(ParseListed(entry));
  }
  return files;
}

std::vector<std::pair<db::OpenFileInfo, std::optional<int64_t>>> FsspecStore::FilesAfter(
    const std::string& folder, const std::string& name) const {
  std::vector<std::pair<db::OpenFileInfo, std::optional<int64_t>>> files;
  const std::string request = "after/" + name + '/' + folder;
  for (const std::string& entry : NamingUnreadable(folder, [&] { return Ask(request); })) {
    files.emplace_back(ParseListed(entry.substr(entry.find('/') + 1)),
                       entry.starts_with('/') ? std::nullopt : std::optional<int64_t>(std::stoll(entry)));
  }
  return files;
}

std::vector<std::string> FsspecStore::Folders(const std::string& glob) const {
  return NamingUnreadable(glob, [&] { return Ask("folders/" + glob); });
}

bool FsspecStore::Exists(const std::string& path) const {
  return !NamingUnreadable(path, [&] { return Ask("exists/" + path); }).empty();
}

std::optional<FileVersion> FsspecStore::Version(const std::string& path) const {
  const std::vector<std::string> found = Ask("version/" + path);
  return found.empty() ? std::nullopt : ListedVersion(ParseListed(found.front()));
}

std::string FsspecStore::Login() const { return Ask("login/").at(0); }

std::string FsspecStore::PathToRead(const std::string& path, const FileVersion& version) const {
  return prefix_ + "read/" + Listed(path, version);
}

std::string FsspecStore::PathToBind(const std::string& path, const FileVersion& version) const {
  return prefix_ + "bind/" + Listed(path, version);
}

std::optional<FileVersion> ListedVersion(const db::OpenFileInfo& file) {
  FileVersion version;
  if (!file.extended_info || !file.extended_info->TryGetOption(kSizeOption, version.size) ||
      !file.extended_info->TryGetOption(kTagOption, version.tag) || version.tag.empty()) {
    return std::nullopt;
  }
  // A weak tag may stay the same when the bytes change.
  version.is_cacheable = !version.tag.starts_with("W/") && !version.tag.starts_with('~');
  const bool has_login = file.extended_info->options.contains(kHasLoginOption);
  version.store_tag = version.tag.substr(0, has_login ? version.tag.rfind('@') : std::string::npos);
  std::erase(version.store_tag, '"');
  return version;
}

}  // namespace winnow::host
