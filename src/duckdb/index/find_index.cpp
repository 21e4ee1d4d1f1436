#include "duckdb/index/find_index.hpp"

#include "duckdb/files/duckdb_store.hpp"
#include "duckdb/files/file_list.hpp"
#include "duckdb/files/query_memo.hpp"
#include "duckdb/index/index_folder.hpp"
#include "io/local_file.hpp"
#include "io/paths.hpp"

namespace winnow::host {
namespace {

std::string WithHomeExpanded(db::ClientContext& context, const std::string& path) {
  return path.starts_with('~') ? db::FileSystem::GetFileSystem(context).ExpandPath(path) : path;
}

/// A name with no suffix is taken for a folder's if it is gone, or if asking would cost a request.
bool NamesFolder(const std::string& pattern) {
  if (db::FileSystem::HasGlob(pattern)) {
    return false;
  }
  const std::string path = WithoutFileScheme(pattern);
  const auto entry = IsUrl(path) ? std::nullopt : StatLocal(path);
  return entry ? entry->kind == LocalEntry::Kind::kFolder : path.find('.', path.rfind('/') + 1) == std::string::npos;
}

}  // namespace

std::string RootOfPatterns(db::ClientContext& context, std::vector<std::string> patterns) {
  for (std::string& pattern : patterns) {
    pattern = WithHomeExpanded(context, pattern);
    // Of several paths the common folder is what counts, which spares a look at each.
    pattern += patterns.size() == 1 && !pattern.ends_with('/') && NamesFolder(pattern) ? "/" : "";
  }
  return index::RootOf(patterns);
}

std::vector<index::Location> IndexLocations(db::ClientContext& context, const std::string& root) {
  return index::LocationsFor(root, WithHomeExpanded(context, IndexDirectory(context)));
}

PendingIndex::PendingIndex(db::ClientContext& context, const Settings& settings, const std::string& root) {
  auto locations = settings.rules.UsesIndex() ? IndexLocations(context, root) : std::vector<index::Location>();
  if (locations.empty()) {
    return;
  }
  const bool is_remote = IsUrl(locations[0].folder);
  auto find = [&context, root, locations = std::move(locations)] {
    return QueryMemo::Get<index::Index>(context, root, [&] {
      DuckDbStore store(context);
      return index::Index::Find(store, locations,
                                [&](const std::string& folder) { return MayUseIndexAt(context, folder); });
    });
  };
  if (is_remote) {
    task_.emplace(pool_.emplace(context), std::move(find));
  } else {
    found_ = find();
  }
}

PendingIndex::~PendingIndex() {
  task_.reset();
  if (pool_) {
    pool_->Drain();
  }
}

}  // namespace winnow::host
