#pragma once

#include <cstddef>
#include <string>

#include "duckdb/duckdb_api.hpp"
#include "duckdb/hive_tree.hpp"
#include "duckdb/scan_history.hpp"
#include "duckdb/settings.hpp"
#include "duckdb/stock_bind.hpp"
#include "lake/lru_cache.hpp"
#include "lake/metadata_cache.hpp"
#include "paimon/store.hpp"

namespace winnow::host {

/// What Winnow keeps for as long as a database is open, for all its connections.
class DatabaseState final : public db::ObjectCacheEntry, public Allocator {
 public:
  explicit DatabaseState(db::DatabaseInstance& database) : allocator_(db::BufferAllocator::Get(database)) {}

  static DatabaseState& Of(db::ClientContext& context) {
    DatabaseState& state =
        *db::ObjectCache::GetObjectCache(context).GetOrCreate<DatabaseState>(ObjectType(), *context.db);
    const size_t budget = CacheBudget(context);
    state.metadata.SetBudget(budget);
    state.manifests.SetBudget(budget);
    state.binds.SetBudget(budget);
    state.globs.SetBudget(budget / 4);
    state.trees.SetBudget(budget / 4);
    return state;
  }

  // NOLINTNEXTLINE(modernize-use-string-view): DuckDB's cache asks for a string
  static std::string ObjectType() { return "winnow_database_state"; }
  std::string GetObjectType() override { return ObjectType(); }
  /// None, which tells DuckDB never to evict it.
  db::optional_idx GetEstimatedCacheMemory() const override { return {}; }

  // Pages count against `memory_limit`.
  uint8_t* Allocate(size_t size) override {
    uint8_t* data = allocator_.AllocateData(size);
    PreferHugePages(data, size);
    return data;
  }
  void Free(uint8_t* data, size_t size) noexcept override { allocator_.FreeData(data, size); }

  MetadataCache metadata{0};
  paimon::ManifestCache manifests{0};
  LruCache<KeptBind> binds{0};
  LruCache<ListedGlob> globs{0};
  LruCache<LocalHiveTree> trees{0};
  ScanHistory history;

 private:
  db::Allocator& allocator_;
};

}  // namespace winnow::host
