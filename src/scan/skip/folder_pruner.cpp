#include "scan/skip/folder_pruner.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "prune/judge.hpp"
#include "scan/skip/computed_zone.hpp"

namespace winnow {
namespace {

using BoundsByColumn = std::map<size_t, std::shared_ptr<const FolderBounds>>;

/// A folder, or a block of them.
class FolderZone final : public Zone {
 public:
  FolderZone(const BoundsByColumn& keys, bool is_block, size_t index)
      : keys_(keys), is_block_(is_block), index_(index) {}

  ColumnBounds Bounds(size_t column) const override {
    const auto key = keys_.find(column);
    if (key == keys_.end()) {
      return {};
    }
    return (is_block_ ? key->second->of_blocks() : key->second->of_folders())[index_];
  }

 private:
  const BoundsByColumn& keys_;
  bool is_block_;
  size_t index_;
};

}  // namespace

void FolderBounds::AddFolder(ColumnBounds bounds) {
  if (of_folders_.size() % kFoldersPerBlock == 0) {
    of_blocks_.push_back(bounds);
  }
  of_blocks_.back().Widen(bounds);
  of_folders_.push_back(std::move(bounds));
}

std::vector<bool> FindWantedFolders(
    size_t folders, const std::vector<ScanColumn>& columns, const Predicate& predicate,
    const std::function<std::shared_ptr<const FolderBounds>(size_t column)>& bounds_of) {
  constexpr size_t kBlock = FolderBounds::kFoldersPerBlock;
  BoundsByColumn keys;
  const auto add_if_key = [&](size_t column) {
    if (auto bounds = keys.contains(column) || !columns[column].type.is_ordered() ? nullptr : bounds_of(column)) {
      keys[column] = std::move(bounds);
    }
  };
  predicate.ForEachTest([&](const ColumnTest& test) {
    add_if_key(test.column);
    std::ranges::for_each(columns[test.column].inputs, add_if_key);
  });
  const auto may_match = [&](bool is_block, size_t index) {
    return Judge(predicate, ComputedZone(columns, FolderZone(keys, is_block, index))) != Verdict::kNone;
  };
  std::vector<bool> wanted(folders, keys.empty());
  for (size_t first = 0; !keys.empty() && first < folders; first += kBlock) {
    if (!may_match(/*is_block=*/true, first / kBlock)) {
      continue;
    }
    for (size_t folder = first; folder < std::min(first + kBlock, folders); ++folder) {
      wanted[folder] = may_match(/*is_block=*/false, folder);
    }
  }
  return wanted;
}

}  // namespace winnow
