#include "formats/paimon/warehouse.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "formats/paimon/paimon_format.hpp"

namespace winnow::paimon {
namespace {

constexpr std::string_view kDatabaseSuffix = ".db";

class FolderWarehouse final : public Catalog {
 public:
  explicit FolderWarehouse(std::string path) : path_(std::move(path)) {}

  std::vector<std::string> Databases(ObjectStore& store) override {
    std::vector<std::string> names;
    for (const std::string& name : store.List(path_)) {
      if (name.size() > kDatabaseSuffix.size() && name.ends_with(kDatabaseSuffix)) {
        names.push_back(name.substr(0, name.size() - kDatabaseSuffix.size()));
      }
    }
    std::ranges::sort(names);
    return names;
  }

  std::vector<std::string> Tables(ObjectStore& store, const std::string& database) override {
    std::vector<std::string> names = store.List(PathOf(database, ""));
    std::erase_if(names, [&](const std::string& name) {
      try {
        return !IsTable(store, database, name);
      } catch (const FileError&) {
        return false;  // It is listed, and reading it gives the error.
      }
    });
    std::ranges::sort(names);
    return names;
  }

  std::shared_ptr<const TableSnapshot> Open(ObjectStore& store, const std::string& database, const TableName& name,
                                            const TimeTravel& travel) override {
    if (!IsTable(store, database, name.table)) {
      return nullptr;
    }
    return Format().Open(store, {.table = PathOf(database, name.table), .branch = name.branch}, travel);
  }

 private:
  std::string PathOf(const std::string& database, const std::string& table) const {
    return path_ + "/" + database + std::string(kDatabaseSuffix) + "/" + table;
  }

  bool IsTable(ObjectStore& store, const std::string& database, const std::string& name) const {
    const bool is_plain = !name.empty() && name != ".." && IsPlainName(name);
    const TableFolder folder(PathOf(database, name), "");
    return is_plain && (store.Exists(folder.PathOf("schema", 0)) || !folder.Ids(store, "schema").empty());
  }

  std::string path_;
};

}  // namespace

std::shared_ptr<Catalog> OpenFolderWarehouse(ObjectStore& store, const std::string& path) {
  const std::string folder = TableFolder(path, "").path();
  if (!store.IsFolder(folder)) {
    throw FileError(FileError::Kind::kUnreadable, path, "there is no such folder");
  }
  auto warehouse = std::make_shared<FolderWarehouse>(folder);
  // An empty folder is a warehouse that has no database yet.
  const bool is_table = store.Exists(TableFolder(folder, "").PathOf("schema", 0));
  if ((is_table || folder.ends_with(kDatabaseSuffix)) && warehouse->Databases(store).empty()) {
    throw FileError(FileError::Kind::kUnreadable, path,
                    is_table
                        ? "it is a table and no warehouse. Use read_paimon, or attach the folder that holds NAME.db"
                        : "it is a database and no warehouse. Attach the folder above it");
  }
  return warehouse;
}

}  // namespace winnow::paimon
