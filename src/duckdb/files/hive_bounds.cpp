#include "duckdb/files/hive_bounds.hpp"

#include <memory>

#include "duckdb/vectors/type_map.hpp"

namespace winnow::host {
namespace {

ColumnBounds BoundsInFolder(db::ClientContext& context, const ScanBindData& data, const std::string& key,
                            const std::string& path) {
  try {
    const std::string text = db::HivePartitioning::Parse(path).at(key);
    return ColumnBounds::Exactly(ToScalar(data.stock->file_options.GetHivePartitionValue(text, key, context)));
  } catch (const std::exception&) {
    return {};  // A folder with no files needn't have the keys, or their types.
  }
}

}  // namespace

std::shared_ptr<const FolderBounds> FindHiveBounds(db::ClientContext& context, const ScanBindData& data,
                                                   const std::string& key) {
  const auto parse = [&] {
    const auto bounds = std::make_shared<FolderBounds>();
    for (const db::OpenFileInfo& folder : data.tree->folders()->files) {
      bounds->AddFolder(BoundsInFolder(context, data, key, folder.path));
    }
    return bounds;
  };
  // The bounds are cached only for these types. The text of others may mean something else under other settings.
  const db::LogicalType type = data.stock->file_options.GetHiveLogicalType(key);
  const bool may_keep = type.IsNumeric() || type == db::LogicalType::VARCHAR || type == db::LogicalType::DATE ||
                        type == db::LogicalType::TIMESTAMP;
  return may_keep ? data.tree->Remembered(key + '/' + type.ToString(), parse) : parse();
}

}  // namespace winnow::host
