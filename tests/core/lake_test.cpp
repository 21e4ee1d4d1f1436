#include <catch.hpp>
#include <thread>

#include "io/folder_listing.hpp"
#include "io/local_file.hpp"
#include "io/lru_cache.hpp"

namespace winnow::test {
namespace {

struct Entry {
  size_t size = 0;
  size_t memory_used() const { return size; }
};

std::shared_ptr<Entry> EntryOf(size_t size) { return std::make_shared<Entry>(Entry{.size = size}); }

TEST_CASE("The cache drops what was used least recently, and charges an entry for what it grew while in use") {
  const auto memory = std::make_shared<CacheMemory>(35'000);
  LruCache<Entry> cache(memory);
  const auto growing = EntryOf(10'000);
  cache.Put("a", growing);
  for (const char* key : {"b", "c", "c"}) {
    cache.Put(key, EntryOf(10'000));
  }
  auto in_use = cache.Find("a");
  CHECK(in_use == growing);
  cache.Put("d", EntryOf(10'000));
  CHECK(cache.Find("b") == nullptr);

  growing->size = 20'000;
  in_use.reset();
  CHECK(cache.Find("c") == nullptr);
  CHECK(cache.Find("a") == growing);
  memory->SetBudget(100);
  CHECK(cache.Find("a") == nullptr);
}

TEST_CASE("A new entry gets into a cache of which all is in use, but one too large pushes nothing out") {
  LruCache<Entry> cache(std::make_shared<CacheMemory>(25'000));
  for (const char* key : {"a", "b", "c"}) {
    cache.Put(key, EntryOf(10'000));
    CHECK(cache.Find(key) != nullptr);
  }
  CHECK(cache.Find("a") == nullptr);

  CHECK(cache.Put("b", EntryOf(30'000))->size == 30'000);
  CHECK(cache.Find("b") == nullptr);
  CHECK(cache.Find("c") != nullptr);
}

TEST_CASE("Caches share one budget, and the one that holds most gives way") {
  const auto memory = std::make_shared<CacheMemory>(35'000);
  LruCache<Entry> small(memory);
  LruCache<Entry> large(memory);
  small.Put("a", EntryOf(10'000));
  for (const char* key : {"a", "b", "c"}) {
    large.Put(key, EntryOf(10'000));
  }
  CHECK(small.Find("a") != nullptr);
  CHECK(large.Find("a") == nullptr);
  CHECK(large.Find("b") != nullptr);
}

TEST_CASE("Nothing is reused of a file system that doesn't stamp its changes") {
  // As on a mounted bucket, the times in /proc stay as they are whatever comes and goes.
  const auto matches = [](std::string_view /*name*/, std::string_view /*pattern*/) { return true; };
  StatLocal("/proc/self/task");
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  const FolderListing threads = FolderListing::OfFolders("/proc/self/task/*", matches);
  CHECK(!threads.roots().empty());
  CHECK(!threads.IsCurrent());
  CHECK(!LocalFileVersion("/proc/version").is_cacheable);
}

}  // namespace
}  // namespace winnow::test
