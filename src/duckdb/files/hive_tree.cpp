#include "duckdb/files/hive_tree.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <unordered_set>
#include <utility>

#include "duckdb/database_state.hpp"
#include "duckdb/files/fsspec_store.hpp"
#include "duckdb/files/query_memo.hpp"
#include "duckdb/files/remote_hive_tree.hpp"
#include "io/local_file.hpp"

namespace winnow::host {
namespace {

std::shared_ptr<const HiveTree> FindTree(db::ClientContext& context, const std::string& pattern) {
  const auto glob = AsLocalGlob(context, pattern);
  const auto end_of_folders = FolderListing::EndOfFolders(glob.value_or(pattern));
  if (!end_of_folders) {
    return nullptr;
  }
  if (!glob) {
    // To find the folders under `**`, all would have to be listed.
    const auto store = pattern.find("**") == std::string::npos ? FsspecStore::Of(context, pattern) : std::nullopt;
    return store ? QueryMemo::Get<HiveTree>(context, pattern,
                                            [&] { return ListRemoteHiveTree(context, *store, pattern); })
                 : nullptr;
  }
  LruCache<LocalHiveTree>& cache = DatabaseState::Of(context).trees;
  auto tree = cache.Find(*glob);
  if (!tree || !tree->IsCurrent()) {
    tree = cache.Put(*glob, std::make_shared<const LocalHiveTree>(context, *glob, *end_of_folders));
  }
  return tree;
}

}  // namespace

std::shared_ptr<const HiveTree> HiveTree::Find(db::ClientContext& context, const std::string& pattern) {
  auto tree = FindTree(context, pattern);
  if (!tree || tree->samples_->files.empty() ||
      db::HivePartitioning::Parse(tree->samples_->files.front().path).empty()) {
    return nullptr;
  }
  return tree;
}

void HiveTree::FailAsGone(const std::string& folder) {
  throw FileError(FileError::Kind::kUnreadable, folder, "the folder was removed after the query had begun");
}

std::vector<bool> HiveTree::Sample(db::ClientContext& context, std::vector<db::OpenFileInfo> folders,
                                   size_t leading_files, const std::function<size_t(size_t folder)>& count_files) {
  HiveShapes shapes(context);
  std::unordered_set<std::string> shapes_with_files;
  std::vector<bool> has_samples(folders.size());
  size_t files = 0;
  size_t unlisted = 0;
  for (size_t i = 0; i < folders.size(); ++i) {
    const std::string shape = shapes.Of(folders[i].path);
    if (files >= leading_files && shapes_with_files.contains(shape)) {
      ++unlisted;
      continue;
    }
    leading_folders_ += static_cast<size_t>(files < leading_files);
    const size_t found = count_files(i);
    files += found;
    has_samples[i] = found > 0;
    if (found > 0) {
      shapes_with_files.insert(shape);
    }
  }
  folder_paths_ = std::make_shared<const FileList>(std::move(folders));
  const auto full = static_cast<size_t>(std::count(has_samples.begin(), has_samples.end(), true));
  estimated_files_ = files + files * unlisted / std::max<size_t>(1, full);
  return has_samples;
}

std::shared_ptr<const FileList> HiveTree::ListAll(db::ClientContext& context) const {
  return ListFiles(context, {glob_}, /*allows_empty=*/true);
}

std::shared_ptr<const FolderBounds> HiveTree::Remembered(
    const std::string& name, const std::function<std::shared_ptr<const FolderBounds>()>& parse) const {
  const std::scoped_lock lock(mutex_);
  auto& bounds = key_bounds_[name];
  if (!bounds) {
    bounds = parse();
    for (const ColumnBounds& of_folder : bounds->of_folders()) {
      memory_of_bounds_ += of_folder.memory_used();
    }
  }
  return bounds;
}

LocalHiveTree::LocalHiveTree(db::ClientContext& context, std::string glob, size_t end_of_folders)
    : HiveTree(std::move(glob)),
      glob_within_(glob_.substr(end_of_folders + 1)),
      folders_(FolderListing::OfFolders(std::string_view(glob_).substr(0, end_of_folders), MatchesName)),
      sorted_folders_(folders_.roots()) {
  if (std::string_view(glob_).substr(0, end_of_folders).ends_with("/**")) {
    glob_within_.insert(0, "**/");
  }
  // The folders are sorted in the order in which a walk of the whole glob would reach their files.
  const std::string below = glob_.substr(end_of_folders, glob_.rfind('/') - end_of_folders);
  std::ranges::sort(sorted_folders_, {}, [&](const auto& folder) { return folder.path + below; });

  std::vector<db::OpenFileInfo> paths(sorted_folders_.size());
  std::ranges::transform(sorted_folders_, paths.begin(), [&](const auto& folder) { return folder.path + below + '/'; });
  // DuckDB sorts the folders up to the second file together, so those are listed in any case.
  std::vector<bool> has_samples = Sample(context, std::move(paths), 2, [&](size_t folder) {
    const auto& found = sampled_.emplace_back(std::span(sorted_folders_).subspan(folder, 1), glob_within_, MatchesName);
    return WithoutStrays(context, found.files()).size();
  });
  std::fill_n(has_samples.begin(), leading_folders_, true);
  samples_ = std::make_shared<const FileList>(WithoutStrays(context, ListFolders(has_samples).files()), context);
  memory_of_listings_ = 4 * folders_.memory_used();  // Its paths are held in several forms.
  for (const FolderListing& sample : sampled_) {
    memory_of_listings_ += 2 * sample.memory_used();
  }
}

void LocalHiveTree::RequireFolders(const std::vector<bool>& wanted, const FileList& /*listed*/) const {
  // This checks the wanted folders or their parents, whichever are fewer.
  if (std::cmp_greater(std::count(wanted.begin(), wanted.end(), true), folders_.folder_count()) &&
      folders_.IsCurrent()) {
    return;
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (const std::string& folder = sorted_folders_[i].path; wanted[i] && !StatLocal(folder.empty() ? "." : folder)) {
      FailAsGone(folder);
    }
  }
}

bool LocalHiveTree::IsCurrent() const {
  return folders_.IsCurrent() && std::ranges::all_of(sampled_, &FolderListing::IsCurrent);
}

FolderListing LocalHiveTree::ListFolders(const std::vector<bool>& wanted) const {
  std::vector<FolderListing::Root> folders;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i]) {
      folders.push_back(sorted_folders_[i]);
    }
  }
  return {folders, glob_within_, MatchesName};
}

std::shared_ptr<const FileList> LocalHiveTree::List(db::ClientContext& context, std::vector<bool> wanted) const {
  std::fill_n(wanted.begin(), leading_folders_, true);
  std::string key = glob_;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const auto& [path, is_descended] = sorted_folders_[i];
    key += wanted[i] ? '\0' + path + (is_descended ? "/" : "") : "";
  }
  return CachedListing(context, key, [&] { return ListFolders(wanted); });
}

}  // namespace winnow::host
