#include "duckdb/hive_tree.hpp"

#include <algorithm>
#include <functional>
#include <unordered_set>
#include <utility>

#include "duckdb/database_state.hpp"

namespace winnow::host {

std::shared_ptr<const HiveTree> HiveTree::Find(db::ClientContext& context, const std::string& pattern) {
  const auto glob = AsLocalGlob(context, pattern);
  const auto end_of_folders = glob ? FolderListing::EndOfFolders(*glob) : std::nullopt;
  if (!glob || !end_of_folders) {
    return nullptr;
  }
  LruCache<HiveTree>& cache = DatabaseState::Of(context).trees;
  auto tree = cache.Find(*glob);
  if (!tree || !tree->IsCurrent()) {
    tree = std::make_shared<const HiveTree>(context, *glob, *end_of_folders);
    cache.Put(*glob, tree);
  }
  const auto& files = tree->samples_->files;
  return files.empty() || db::HivePartitioning::Parse(files.front().path).empty() ? nullptr : tree;
}

HiveTree::HiveTree(db::ClientContext& context, std::string glob, size_t end_of_folders)
    : glob_(std::move(glob)),
      glob_within_(glob_.substr(end_of_folders + 1)),
      folders_(FolderListing::OfFolders(std::string_view(glob_).substr(0, end_of_folders), MatchesName)),
      sorted_folders_(folders_.roots()) {
  if (std::string_view(glob_).substr(0, end_of_folders).ends_with("/**")) {
    glob_within_.insert(0, "**/");
  }
  // As the walk of the whole glob comes to the folders that hold the files.
  const std::string below = glob_.substr(end_of_folders, glob_.rfind('/') - end_of_folders);
  std::ranges::sort(sorted_folders_, {}, [&](const auto& folder) { return folder.path + below; });

  HiveShapes shapes(context);
  std::unordered_set<std::string> shapes_with_files;
  std::vector<db::OpenFileInfo> paths;
  std::vector<bool> has_samples(sorted_folders_.size());
  size_t files = 0;
  for (size_t i = 0; i < sorted_folders_.size(); ++i) {
    const std::string shape = shapes.Of(paths.emplace_back(sorted_folders_[i].path + below + '/').path);
    if (files >= 2 && shapes_with_files.contains(shape)) {
      continue;
    }
    leading_folders_ += static_cast<size_t>(files < 2);
    const auto& found =
        sampled_.emplace_back(std::span(sorted_folders_).subspan(i, 1), glob_within_, MatchesName).files();
    const auto data_files = static_cast<size_t>(std::ranges::count_if(found, std::not_fn(IsStrayFile)));
    files += data_files;
    has_samples[i] = data_files > 0;
    if (has_samples[i]) {
      shapes_with_files.insert(shape);
    }
  }
  folder_paths_ = std::make_shared<const FileList>(std::move(paths));
  const auto full = static_cast<size_t>(std::count(has_samples.begin(), has_samples.end(), true));
  estimated_files_ = files + files * (sorted_folders_.size() - sampled_.size()) / std::max<size_t>(1, full);
  std::fill_n(has_samples.begin(), leading_folders_, true);
  samples_ = std::make_shared<const FileList>(WithoutStrays(ListFolders(has_samples).files()), context);
}

bool HiveTree::IsCurrent() const {
  return folders_.IsCurrent() && std::ranges::all_of(sampled_, &FolderListing::IsCurrent);
}

FolderListing HiveTree::ListFolders(const std::vector<bool>& wanted) const {
  std::vector<FolderListing::Root> folders;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i]) {
      folders.push_back(sorted_folders_[i]);
    }
  }
  return {folders, glob_within_, MatchesName};
}

std::shared_ptr<const FileList> HiveTree::List(db::ClientContext& context, std::vector<bool> wanted) const {
  std::fill_n(wanted.begin(), leading_folders_, true);
  std::string key = glob_;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const auto& [path, is_descended] = sorted_folders_[i];
    key += wanted[i] ? '\0' + path + (is_descended ? "/" : "") : "";
  }
  return CachedListing(context, key, [&] { return ListFolders(wanted); });
}

std::shared_ptr<const FileList> HiveTree::ListAll(db::ClientContext& context) const {
  return ListFiles(context, {glob_}, /*allows_empty=*/true);
}

}  // namespace winnow::host
