#include "io/local_access.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "types/platform.hpp"

namespace winnow {
namespace {

/// `for_group` and `for_others` are the bits that it takes: to read a file, or to pass through a folder.
Readers WhoHas(const std::string& path, uint32_t for_group, uint32_t for_others) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || (status.st_mode & for_group) == 0 || platform::HasAccessList(path)) {
    return {};
  }
  return (status.st_mode & for_others) != 0 ? Readers::Everyone() : Readers{.group = status.st_gid};
}

std::string ParentOf(const std::string& path) { return path.substr(0, std::max<size_t>(1, path.rfind('/'))); }

}  // namespace

void Readers::Narrow(const Readers& others) {
  if (is_everyone) {
    *this = others;
  } else if (!others.is_everyone && group != others.group) {
    group.reset();
  }
}

Readers ReadersFinder::OfFolder(const std::string& real_path) {
  if (const auto known = of_folders_.find(real_path); known != of_folders_.end()) {
    return known->second;
  }
  Readers readers = WhoHas(real_path, S_IXGRP, S_IXOTH);
  if (real_path.size() > 1) {
    readers.Narrow(OfFolder(ParentOf(real_path)));
  }
  return of_folders_[real_path] = readers;
}

Readers ReadersFinder::Of(const std::string& absolute_path) {
  if (!absolute_path.starts_with('/')) {
    return {};
  }
  std::error_code ignored;  // A path that can't be resolved comes back empty, and nobody can read that.
  const bool is_link = std::filesystem::is_symlink(absolute_path, ignored);
  const std::string file = is_link ? std::filesystem::canonical(absolute_path, ignored).string() : absolute_path;
  const auto [folder, is_new] = real_folders_.try_emplace(ParentOf(file));
  if (is_new) {
    folder->second = std::filesystem::canonical(folder->first, ignored);
  }
  Readers readers = WhoHas(file, S_IRGRP, S_IROTH);
  readers.Narrow(OfFolder(folder->second));
  return readers;
}

bool HasOnlyTrustedWriters(const LocalAccess& file, const std::string& folder, const std::string& table) {
  const auto root = StatLocal(table);
  // In a sticky folder, such as /tmp, those who may add files can't change the ones that are there.
  const uint32_t open_bits = root && (root->access.mode & S_ISVTX) == 0 ? root->access.mode : 0;
  if ((open_bits & S_IWOTH) != 0) {
    return true;
  }
  const bool is_group_trusted = root && (open_bits & S_IWGRP) != 0 && file.group == root->access.group;
  if ((file.mode & S_IWOTH) != 0 || ((file.mode & S_IWGRP) != 0 && !is_group_trusted)) {
    return false;
  }
  if (file.owner == geteuid() || file.owner == 0 || (root && file.owner == root->access.owner)) {
    return true;
  }
  // Only a member can give a file to a group, unless a folder that hands its group down is open to others.
  const auto around = is_group_trusted ? StatLocal(folder + "/..") : std::nullopt;
  const auto within = is_group_trusted ? StatLocal(folder) : std::nullopt;
  return around && within && ((around->access.mode | within->access.mode) & S_IWOTH) == 0;
}

}  // namespace winnow
