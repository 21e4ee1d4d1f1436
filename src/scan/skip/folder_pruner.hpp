#pragma once

// Rules out the folders of a partitioned table by their keys, before any of them is listed.

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "scan/request.hpp"

namespace winnow {

/// What one partition key holds in each folder of a table, and in each block of neighbouring folders.
class FolderBounds {
 public:
  /// Folders are sorted, so a filter on the first key rules out nearly all blocks at one look each.
  static constexpr size_t kFoldersPerBlock = 64;

  void AddFolder(ColumnBounds bounds);

  const std::vector<ColumnBounds>& of_folders() const { return of_folders_; }
  const std::vector<ColumnBounds>& of_blocks() const { return of_blocks_; }

 private:
  std::vector<ColumnBounds> of_folders_;
  std::vector<ColumnBounds> of_blocks_;
};

/// Returns, for each of `folders` folders, whether it may hold rows that pass `predicate`. `bounds_of` is asked only
/// for the columns that the predicate needs, and gives null for one that is no partition key.
std::vector<bool> FindWantedFolders(size_t folders, const std::vector<ScanColumn>& columns, const Predicate& predicate,
                                    const std::function<std::shared_ptr<const FolderBounds>(size_t column)>& bounds_of);

}  // namespace winnow
