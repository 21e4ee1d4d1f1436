#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "duckdb/files/file_list.hpp"
#include "prune/zone.hpp"
#include "scan/skip/folder_pruner.hpp"

namespace winnow::host {

/// The rule `partition_folders`. It stands for a glob whose last folders are known by name, and are listed only if a
/// scan's filters leave them. The folders above them are listed at bind, as all names decide the Hive keys' types.
///
/// Queries may share a tree, so any thread may call it. A call that lists throws a `FileError` if the store fails.
class HiveTree {
 public:
  /// Returns null unless the pattern is such a glob, with Hive keys and with files.
  static std::shared_ptr<const HiveTree> Find(db::ClientContext& context, const std::string& pattern);

  virtual ~HiveTree() = default;

  /// Returns, for each folder, a path that has the Hive keys of its files.
  const std::shared_ptr<const FileList>& folders() const { return folder_paths_; }
  /// Returns enough files, including the first, for DuckDB's bind to come to the same columns as from all.
  const std::shared_ptr<const FileList>& samples() const { return samples_; }
  size_t estimated_files() const { return estimated_files_; }

  /// Returns the files of at least the `wanted` folders, in the order that they have among all files. `wanted` has a
  /// flag for each of `folders()`.
  virtual std::shared_ptr<const FileList> List(db::ClientContext& context, std::vector<bool> wanted) const = 0;
  virtual std::shared_ptr<const FileList> ListAll(db::ClientContext& context) const;

  /// Throws if one of the `wanted` folders, which were there at the bind, was gone when the files were `listed`.
  virtual void RequireFolders(const std::vector<bool>& wanted, const FileList& listed) const = 0;

  /// Returns the cached bounds of a Hive key. It calls `parse` only the first time that it is given this name.
  std::shared_ptr<const FolderBounds> Remembered(
      const std::string& name, const std::function<std::shared_ptr<const FolderBounds>()>& parse) const;

 protected:
  explicit HiveTree(std::string glob) : glob_(std::move(glob)) {}

  /// A subclass's constructor must call this, and then set `samples_`. It looks into the first folders until they have
  /// `leading_files`, and into others until each Hive shape has a file. `count_files` lists one folder. Returns which
  /// folders had any files.
  std::vector<bool> Sample(db::ClientContext& context, std::vector<db::OpenFileInfo> folders, size_t leading_files,
                           const std::function<size_t(size_t folder)>& count_files);

  [[noreturn]] static void FailAsGone(const std::string& folder);

  std::string glob_;
  size_t leading_folders_ = 0;
  std::shared_ptr<const FileList> samples_;
  mutable std::atomic<size_t> memory_of_bounds_ = 0;

 private:
  std::shared_ptr<const FileList> folder_paths_;
  size_t estimated_files_ = 0;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const FolderBounds>> key_bounds_;
};

/// A tree on a local disk, which is kept for as long as the folders that it has looked into stay as they are.
class LocalHiveTree final : public HiveTree {
 public:
  LocalHiveTree(db::ClientContext& context, std::string glob, size_t end_of_folders);

  std::shared_ptr<const FileList> List(db::ClientContext& context, std::vector<bool> wanted) const override;

  void RequireFolders(const std::vector<bool>& wanted, const FileList& listed) const override;

  bool IsCurrent() const;
  size_t memory_used() const { return memory_of_listings_ + memory_of_bounds_; }

 private:
  FolderListing ListFolders(const std::vector<bool>& wanted) const;

  std::string glob_within_;
  FolderListing folders_;
  std::vector<FolderListing::Root> sorted_folders_;
  std::vector<FolderListing> sampled_;
  size_t memory_of_listings_ = 0;
};

}  // namespace winnow::host
