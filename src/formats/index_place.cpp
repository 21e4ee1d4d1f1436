#include "formats/index_place.hpp"

#include <algorithm>
#include <filesystem>

#include "formats/table_format.hpp"

namespace winnow {
namespace {

std::string WithLinksFollowed(const std::string& path) {
  std::error_code error;
  std::string real = index::IsLocal(path) ? std::filesystem::weakly_canonical(path, error).string() : path;
  return error ? path : real;
}

/// A lone folder such as `env=prod` may well hold several tables, so it takes a second one with the same key.
bool IsPartition(ObjectStore& store, const std::string& folder) {
  const size_t slash = folder.rfind('/');
  const size_t equals = folder.find('=', slash);
  const auto has_key = [&](const std::string& name) {
    return name.starts_with(folder.substr(slash + 1, equals - slash));
  };
  return equals != std::string::npos && std::ranges::count_if(store.List(folder.substr(0, slash)), has_key) > 1;
}

bool IsInTable(ObjectStore& store, const std::string& folder) try {
  return FindFormat(store, folder) != nullptr || IsPartition(store, folder);
} catch (const std::exception&) {
  store.CheckInterrupt();
  return false;  // Many users may look only at their table's own folder.
}

}  // namespace

void RequireOutsideTables(ObjectStore& store, const index::Location& location) {
  const std::string root = WithLinksFollowed(location.root);
  std::string folder = WithLinksFollowed(location.folder);
  while (folder.erase(folder.rfind('/')).find('/') != std::string::npos && !folder.ends_with(":/")) {
    if (folder == root) {
      throw WriteError(location.folder, "an index can't lie inside its table");
    }
    if (IsInTable(store, folder)) {
      throw WriteError(location.folder, "it lies inside a table, as \"" + folder + "\" shows. Index that whole table");
    }
  }
}

}  // namespace winnow
