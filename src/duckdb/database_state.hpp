#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "duckdb/bind/stock_bind.hpp"
#include "duckdb/duckdb_api.hpp"
#include "duckdb/files/hive_tree.hpp"
#include "duckdb/report/scan_history.hpp"
#include "duckdb/settings.hpp"
#include "io/lru_cache.hpp"
#include "io/object_store.hpp"
#include "lake/metadata_cache.hpp"

namespace winnow::host {

/// What Winnow keeps for as long as a database is open, for all its connections.
class DatabaseState final : public db::ObjectCacheEntry, public Allocator {
 public:
  explicit DatabaseState(db::DatabaseInstance& database) : allocator_(db::BufferAllocator::Get(database)) {}

  static DatabaseState& Of(db::ClientContext& context) {
    DatabaseState& state =
        *db::ObjectCache::GetObjectCache(context).GetOrCreate<DatabaseState>(ObjectType(), *context.db);
    state.cache_memory->SetBudget(CacheBudget(context));
    return state;
  }

  // NOLINTNEXTLINE(modernize-use-string-view): DuckDB's cache asks for a string
  static std::string ObjectType() { return "winnow_database_state"; }
  std::string GetObjectType() override { return ObjectType(); }
  /// Returns no size, which tells DuckDB never to evict this object.
  db::optional_idx GetEstimatedCacheMemory() const override { return {}; }

  // Pages come from DuckDB's buffer allocator, so that they count against `memory_limit`. Small blocks come from the
  // heap, as that allocator formats a message for every call, which takes longer than decoding a tiny page.
  static constexpr size_t kSmallestCounted = 2048;
  uint8_t* Allocate(size_t size) override {
    uint8_t* data = size < kSmallestCounted ? System().Allocate(size) : allocator_.AllocateData(size);
    PrepareBlock(data, size);
    return data;
  }
  void Free(uint8_t* data, size_t size) noexcept override {
    size < kSmallestCounted ? System().Free(data, size) : allocator_.FreeData(data, size);
  }

  const std::shared_ptr<CacheMemory> cache_memory = std::make_shared<CacheMemory>(0);
  MetadataCache metadata{cache_memory};
  ManifestCache manifests{cache_memory};
  LruCache<KeptBind> binds{cache_memory};
  LruCache<ListedGlob> globs{cache_memory};
  LruCache<LocalHiveTree> trees{cache_memory};
  ScanHistory history;

 private:
  db::Allocator& allocator_;
};

}  // namespace winnow::host
