#include <catch.hpp>

#include "lake/lru_cache.hpp"

namespace winnow::test {
namespace {

struct Entry {
  size_t size = 0;
  size_t memory_used() const { return size; }
};

TEST_CASE("The cache drops what was used least recently, and follows an entry that grows") {
  LruCache<Entry> cache(3'500);
  const auto growing = std::make_shared<Entry>(Entry{.size = 1'000});
  cache.Put("a", growing);
  for (const char* key : {"b", "c", "c"}) {
    cache.Put(key, std::make_shared<Entry>(Entry{.size = 1'000}));
  }
  CHECK(cache.Find("a") == growing);
  cache.Put("d", std::make_shared<Entry>(Entry{.size = 1'000}));
  CHECK(cache.Find("b") == nullptr);
  CHECK(cache.Find("c") != nullptr);

  growing->size = 3'000;
  CHECK(cache.Find("a") == growing);
  CHECK(cache.Find("c") == nullptr);
  cache.SetBudget(100);
  CHECK(cache.Find("a") == nullptr);
}

TEST_CASE("A new entry gets into a cache of which all is in use, but one too large pushes nothing out") {
  LruCache<Entry> cache(2'500);
  for (const char* key : {"a", "b", "c"}) {
    cache.Put(key, std::make_shared<Entry>(Entry{.size = 1'000}));
    CHECK(cache.Find(key) != nullptr);
  }
  CHECK(cache.Find("a") == nullptr);

  cache.Put("b", std::make_shared<Entry>(Entry{.size = 3'000}));
  CHECK(cache.Find("b") == nullptr);
  CHECK(cache.Find("c") != nullptr);
}

}  // namespace
}  // namespace winnow::test
