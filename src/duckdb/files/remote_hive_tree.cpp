#include "duckdb/files/remote_hive_tree.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "duckdb/database_state.hpp"
#include "duckdb/files/io_pool.hpp"

namespace winnow::host {
namespace {

/// Listing one folder costs a request. A listing of everything costs one for each thousand files, but each of those
/// takes far longer to answer.
constexpr size_t kFilesWorthARequest = 25;
/// Up to this many files are listed in about the time that any request takes.
constexpr size_t kFewFiles = 200;
constexpr size_t kMaxGuessedFolders = 8;

/// What the last query on a glob has listed. The next one lists the same at once, so that it needn't wait for the names
/// of the folders first. It is only a guess at what will be wanted, and never stands in for a listing.
struct ListingHabit final : ParsedFile {
  std::vector<std::string> folders;
  bool has_few_files = false;
};

class RemoteHiveTree final : public HiveTree {
 public:
  RemoteHiveTree(db::ClientContext& context, FsspecStore store, std::string glob)
      : HiveTree(std::move(glob)), store_(std::move(store)), habits_(DatabaseState::Of(context).manifests) {
    const auto known = std::dynamic_pointer_cast<const ListingHabit>(habits_.Find(KeyOfHabit()));
    const ListingHabit habit = known ? *known : ListingHabit();
    if (habit.has_few_files) {
      ListEverything(context);
      std::ranges::copy(listed_ | std::views::keys, std::back_inserter(folders_));
    } else {
      DuckDbIoPool pool(context);
      RunTogether(habit.folders.empty() ? nullptr : &pool, 2, [&](size_t task) {
        task == 0 ? ListMissing(context, habit.folders) : void(folders_ = ListFolderNames());
      });
    }
    std::vector<db::OpenFileInfo> samples;
    Sample(context, {folders_.begin(), folders_.end()}, 1, [&](size_t folder) {
      ListMissing(context, {folders_[folder]});
      const std::vector<db::OpenFileInfo>& files = listed_[sampled_.emplace_back(folders_[folder])];
      samples.insert(samples.end(), files.begin(), files.end());
      return files.size();
    });
    samples_ = std::make_shared<const FileList>(std::move(samples), context);
    NoteHabit({});
  }

  std::shared_ptr<const FileList> List(db::ClientContext& context, std::vector<bool> wanted) const override {
    std::vector<std::string> folders;
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i]) {
        folders.push_back(folders_[i]);
      }
    }
    const std::scoped_lock lock(listings_mutex_);
    const auto missing = std::ranges::count_if(folders, [&](const auto& folder) { return !listed_.contains(folder); });
    if (std::cmp_greater(missing, 1 + estimated_files() / kFilesWorthARequest)) {
      ListEverything(context);
    }
    ListMissing(context, folders);
    NoteHabit(folders);
    std::vector<db::OpenFileInfo> files;
    for (const std::string& folder : folders) {
      files.insert(files.end(), listed_[folder].begin(), listed_[folder].end());
    }
    return std::make_shared<const FileList>(std::move(files));
  }

  std::shared_ptr<const FileList> ListAll(db::ClientContext& context) const override {
    return List(context, std::vector<bool>(folders_.size(), true));
  }

  void RequireFolders(const std::vector<bool>& wanted, const FileList& /*listed*/) const override {
    const std::scoped_lock lock(listings_mutex_);
    std::optional<std::vector<std::string>> now;  // A folder may just have no file that matches.
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (!wanted[i] || !listed_[folders_[i]].empty()) {
        continue;
      }
      now = now ? std::move(now) : ListFolderNames();
      if (std::ranges::find(*now, folders_[i]) == now->end()) {
        FailAsGone(folders_[i]);
      }
    }
  }

 private:
  std::string KeyOfHabit() const { return glob_ + '\0' + "listing habit"; }
  std::vector<std::string> ListFolderNames() const { return store_.Folders(glob_.substr(0, glob_.rfind('/'))); }

  /// A folder that has been listed keeps the files that it had then.
  void Add(const std::vector<db::OpenFileInfo>& files) const {
    std::map<std::string, std::vector<db::OpenFileInfo>> by_folder;
    for (const db::OpenFileInfo& file : files) {
      by_folder[file.path.substr(0, file.path.rfind('/') + 1)].push_back(file);
    }
    listed_.merge(by_folder);
  }

  void ListEverything(db::ClientContext& context) const {
    if (!has_listed_all_) {
      const std::vector<db::OpenFileInfo> files = WithoutStrays(context, store_.Files(glob_));
      Add(files);
      has_listed_all_ = true;
      has_few_files_ = files.size() <= kFewFiles;
    }
  }

  void ListMissing(db::ClientContext& context, std::vector<std::string> folders) const {
    std::erase_if(folders, [&](const std::string& folder) { return listed_.contains(folder); });
    if (!folders.empty() && !has_listed_all_) {
      Add(WithoutStrays(context, store_.Files(glob_, folders)));
    }
    for (const std::string& folder : folders) {
      listed_.try_emplace(folder);
    }
  }

  void NoteHabit(const std::vector<std::string>& wanted) const {
    const auto habit = std::make_shared<ListingHabit>();
    std::set<std::string> folders(sampled_.begin(), sampled_.end());
    folders.insert(wanted.begin(), wanted.size() <= kMaxGuessedFolders ? wanted.end() : wanted.begin());
    habit->folders.assign(folders.begin(), folders.end());
    habit->has_few_files = has_listed_all_ ? has_few_files_ : estimated_files() <= kFewFiles;
    habit->bytes = sizeof(ListingHabit) + folders.size() * 2 * glob_.size();
    // A bind alone says less than the last scan has.
    if (!wanted.empty() || !habits_.Find(KeyOfHabit())) {
      habits_.Put(KeyOfHabit(), habit);
    }
  }

  FsspecStore store_;
  ManifestCache& habits_;
  std::vector<std::string> folders_;
  std::vector<std::string> sampled_;
  mutable std::mutex listings_mutex_;
  mutable std::map<std::string, std::vector<db::OpenFileInfo>> listed_;  ///< By folder.
  mutable bool has_listed_all_ = false;
  mutable bool has_few_files_ = false;
};

}  // namespace

std::shared_ptr<const HiveTree> ListRemoteHiveTree(db::ClientContext& context, FsspecStore store, std::string glob) {
  return std::make_shared<const RemoteHiveTree>(context, std::move(store), std::move(glob));
}

}  // namespace winnow::host
