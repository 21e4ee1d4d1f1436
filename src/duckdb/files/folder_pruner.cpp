#include "duckdb/files/folder_pruner.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include "duckdb/vectors/type_map.hpp"
#include "prune/judge.hpp"
#include "scan/skip/computed_zone.hpp"

namespace winnow::host {
namespace {

constexpr size_t kFoldersPerBlock = 64;

using BoundsByColumn = std::map<size_t, std::shared_ptr<const HiveTree::KeyBounds>>;

/// A folder, or a block of them.
class FolderZone final : public Zone {
 public:
  using Level = std::vector<ColumnBounds> HiveTree::KeyBounds::*;

  FolderZone(const BoundsByColumn& keys, Level level, size_t index) : keys_(keys), level_(level), index_(index) {}

  ColumnBounds Bounds(size_t column) const override {
    const auto key = keys_.find(column);
    return key == keys_.end() ? ColumnBounds{} : (*key->second.*level_)[index_];
  }

 private:
  const BoundsByColumn& keys_;
  Level level_;
  size_t index_;
};

ColumnBounds BoundsInFolder(db::ClientContext& context, const ScanBindData& data, const std::string& key,
                            const std::string& path) {
  try {
    const std::string text = db::HivePartitioning::Parse(path).at(key);
    return ColumnBounds::Exactly(ToScalar(data.stock->file_options.GetHivePartitionValue(text, key, context)));
  } catch (const std::exception&) {
    return {};  // A folder with no files needn't have the keys, or their types.
  }
}

std::shared_ptr<const HiveTree::KeyBounds> BoundsOfKey(db::ClientContext& context, const ScanBindData& data,
                                                       const std::string& key) {
  const auto parse = [&] {
    HiveTree::KeyBounds bounds;
    for (const db::OpenFileInfo& folder : data.tree->folders()->files) {
      const ColumnBounds& own = bounds.of_folders.emplace_back(BoundsInFolder(context, data, key, folder.path));
      if (bounds.of_folders.size() % kFoldersPerBlock == 1) {
        bounds.of_blocks.push_back(own);
      }
      bounds.of_blocks.back().Widen(own);
    }
    return std::make_shared<const HiveTree::KeyBounds>(std::move(bounds));
  };
  // The text of other types may mean something else under other settings.
  const db::LogicalType type = data.stock->file_options.GetHiveLogicalType(key);
  const bool may_keep = type.IsNumeric() || type == db::LogicalType::VARCHAR || type == db::LogicalType::DATE ||
                        type == db::LogicalType::TIMESTAMP;
  return may_keep ? data.tree->Remembered(key + '/' + type.ToString(), parse) : parse();
}

}  // namespace

std::vector<bool> WantedFolders(db::ClientContext& context, const ScanBindData& data,
                                const std::vector<const std::string*>& hive_keys, const ScanRequest& request,
                                const Predicate& predicate) {
  BoundsByColumn keys;
  const auto add_if_key = [&](size_t column) {
    if (column < hive_keys.size() && hive_keys[column] != nullptr && request.columns[column].type.is_ordered() &&
        !keys.contains(column)) {
      keys[column] = BoundsOfKey(context, data, *hive_keys[column]);
    }
  };
  predicate.ForEachTest([&](const ColumnTest& test) {
    add_if_key(test.column);
    std::ranges::for_each(request.columns[test.column].inputs, add_if_key);
  });
  const auto may_match = [&](FolderZone::Level level, size_t index) {
    return Judge(predicate, ComputedZone(request.columns, FolderZone(keys, level, index))) != Verdict::kNone;
  };
  std::vector<bool> wanted(data.tree->folders()->files.size(), keys.empty());
  for (size_t first = 0; !keys.empty() && first < wanted.size(); first += kFoldersPerBlock) {
    if (!may_match(&HiveTree::KeyBounds::of_blocks, first / kFoldersPerBlock)) {
      continue;
    }
    for (size_t folder = first; folder < std::min(first + kFoldersPerBlock, wanted.size()); ++folder) {
      wanted[folder] = may_match(&HiveTree::KeyBounds::of_folders, folder);
    }
  }
  return wanted;
}

}  // namespace winnow::host
