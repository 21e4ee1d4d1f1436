#include "formats/iceberg/catalog/warehouse.hpp"

#include <algorithm>
#include <utility>

#include "formats/iceberg/iceberg_format.hpp"
#include "formats/iceberg/metadata/table_folder.hpp"

namespace winnow::iceberg {
namespace {

/// A name must not lead out of the warehouse.
bool IsFolderName(const std::string& name) {
  return !name.empty() && !name.starts_with('.') && name.find('/') == std::string::npos;
}

class HadoopWarehouse final : public Catalog {
 public:
  explicit HadoopWarehouse(std::string folder) : folder_(std::move(folder)) {}

  std::vector<std::string> Databases(ObjectStore& store) override {
    return NamesIn(store, folder_, [&](const std::string& path) { return store.IsFolder(path); });
  }

  std::vector<std::string> Tables(ObjectStore& store, const std::string& database) override {
    return NamesIn(store, FolderOf(store, database), [&](const std::string& path) {
      try {
        return HasMetadataFiles(store, path);
      } catch (const FileError&) {
        return false;  // It is listed, and reading it gives the error.
      }
    });
  }

  bool SurelyHas(ObjectStore& store, const std::string& database) override {
    return IsFolderName(database) && store.IsFolder(FolderOf(store, database));
  }

  std::shared_ptr<const TableSnapshot> Open(ObjectStore& store, const std::string& database, const TableName& name,
                                            const TimeTravel& travel) override {
    const std::string path = FolderOf(store, database) + '/' + name.table;
    if (!IsFolderName(name.table) || !HasMetadataFiles(store, path)) {
      return nullptr;
    }
    return Format().Open(store, {.table = path, .branch = name.branch}, travel);
  }

 private:
  template <class Fits>
  static std::vector<std::string> NamesIn(ObjectStore& store, const std::string& folder, const Fits& fits) {
    std::vector<std::string> names = store.List(folder);
    std::erase_if(names, [&](const std::string& name) { return !IsFolderName(name) || !fits(folder + '/' + name); });
    std::ranges::sort(names);
    return names;
  }

  std::string FolderOf(ObjectStore& store, std::string database) const {
    if (database.find('.') != std::string::npos && !store.IsFolder(folder_ + '/' + database)) {
      std::ranges::replace(database, '.', '/');
    }
    return folder_ + '/' + database;
  }

  std::string folder_;
};

}  // namespace

std::shared_ptr<Catalog> OpenHadoopWarehouse(ObjectStore& store, const std::string& folder) {
  const std::string path = folder.substr(0, folder.find_last_not_of('/') + 1);
  if (!store.IsFolder(path)) {
    throw FileError(FileError::Kind::kUnreadable, folder, "there is no such folder");
  }
  return std::make_shared<HadoopWarehouse>(path);
}

}  // namespace winnow::iceberg
