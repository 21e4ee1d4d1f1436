#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "duckdb/file_list.hpp"

namespace winnow::host {

/// The rule `partition_folders`: a local glob whose last folders are known by name, and are listed only once a scan's
/// filters have had their say. The folders above them are listed at bind, as all names decide the Hive keys' types.
class HiveTree {
 public:
  /// Null unless the pattern is such a glob, with Hive keys and with files.
  static std::shared_ptr<const HiveTree> Find(db::ClientContext& context, const std::string& pattern);

  HiveTree(db::ClientContext& context, std::string glob, size_t end_of_folders);

  /// For each folder, a path that has the Hive keys of its files.
  const std::shared_ptr<const FileList>& folders() const { return folder_paths_; }
  /// Enough of the files for DuckDB's bind to come to the same columns as from all, the first among them.
  const std::shared_ptr<const FileList>& samples() const { return samples_; }
  size_t estimated_files() const { return estimated_files_; }

  /// The files of at least the folders that are `wanted`, in the order that they have among all.
  std::shared_ptr<const FileList> List(db::ClientContext& context, std::vector<bool> wanted) const;
  std::shared_ptr<const FileList> ListAll(db::ClientContext& context) const;

  size_t memory_used() const { return 4 * folders_.memory_used(); }

 private:
  FolderListing ListFolders(const std::vector<bool>& wanted) const;
  bool IsCurrent() const;

  std::string glob_;
  std::string glob_within_;
  FolderListing folders_;
  std::vector<FolderListing::Root> sorted_folders_;
  std::shared_ptr<const FileList> folder_paths_;
  /// The folders up to the second file, which DuckDB sorts together, and so are listed in any case.
  size_t leading_folders_ = 0;
  std::vector<FolderListing> sampled_;
  std::shared_ptr<const FileList> samples_;
  size_t estimated_files_ = 0;
};

}  // namespace winnow::host
