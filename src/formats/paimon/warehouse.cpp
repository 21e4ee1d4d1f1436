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

  /// It spares listing a whole warehouse on a store that can't list only folders.
  bool SurelyHas(ObjectStore& store, const std::string& database) override {
    return IsPlainName(database) && store.IsFolder(path_ + "/" + database + std::string(kDatabaseSuffix));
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
  const auto fail = [&](const std::string& cause) { throw FileError(FileError::Kind::kUnreadable, path, cause); };
  const bool is_table = store.Exists(TableFolder(folder, "").PathOf("schema", 0));
  const bool is_database = folder.ends_with(kDatabaseSuffix);
  const bool is_remote = folder.find("://") != std::string::npos;  // It may then take a listing of all its objects.
  if ((is_remote && !is_table && !is_database) || !warehouse->Databases(store).empty()) {
    return warehouse;
  }
  if (is_table) {
    fail("it is a table and no warehouse. Use read_paimon, or attach the folder that holds NAME.db");
  }
  if (is_database) {
    fail("it is a database and no warehouse. Attach the folder above it");
  }
  for (const std::string& name : store.List(folder)) {
    if (!name.empty() && !name.starts_with('.') && !name.starts_with('_')) {
      fail("it is no warehouse: it has \"" + name + "\", and no folder called NAME.db");
    }
  }
  return warehouse;  // It has no database yet.
}

}  // namespace winnow::paimon
