#pragma once

#include <atomic>
#include <cstddef>
#include <list>
#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace winnow {

/// Holds the entries of several `LruCache`s under one budget of bytes. When that runs out, the largest cache evicts
/// what it has used least recently, so that one kind of entry can't push out the others. It must be owned by a
/// `shared_ptr`. Thread-safe.
///
/// Eviction is by second chance: a hit only marks its entry, which is then spared once. Moving it to the front on each
/// hit would make the threads of a scan wait for each other at every file.
class CacheMemory : public std::enable_shared_from_this<CacheMemory> {
 public:
  explicit CacheMemory(size_t budget) : budget_(budget) {}

  void SetBudget(size_t budget);

 private:
  template <class Entry>
  friend class LruCache;

  using AnyEntry = std::shared_ptr<const void>;
  using Weigh = size_t (*)(const void* entry);
  struct Slot;
  using Slots = std::list<std::shared_ptr<Slot>>;

  /// The entries of one cache.
  struct SubCache {
    Weigh weigh = nullptr;
    size_t used = 0;
    Slots slots = {};  ///< The last slot is the next to be evicted.
    std::unordered_map<std::string_view, Slots::iterator> by_key = {};
  };

  SubCache& AddSubCache(Weigh weigh);
  AnyEntry Find(SubCache& cache, std::string_view key);
  AnyEntry Put(SubCache& cache, const std::string& key, AnyEntry entry);

  /// Returns a pointer to the slot's entry that weighs the entry again when it is released.
  AnyEntry Lend(std::shared_ptr<Slot> slot);
  void Reweigh(Slot& slot);
  // These two move slots to `dropped`, to be freed once the lock is released.
  void Drop(SubCache& cache, Slots::iterator slot, Slots& dropped);
  void ShrinkTo(size_t bytes, Slots& dropped);

  std::shared_mutex mutex_;
  std::atomic<size_t> budget_;
  size_t used_ = 0;
  std::list<SubCache> caches_;
};

/// Keeps the most recently used entries of one kind. `Entry::memory_used()` may grow while an entry is in use, and the
/// growth is charged when the pointer that `Find` or `Put` returned is released. Thread-safe.
template <class Entry>
class LruCache {
 public:
  explicit LruCache(std::shared_ptr<CacheMemory> memory)
      : memory_(std::move(memory)),
        cache_(
            memory_->AddSubCache([](const void* entry) { return static_cast<const Entry*>(entry)->memory_used(); })) {}

  std::shared_ptr<const Entry> Find(std::string_view key) {
    return std::static_pointer_cast<const Entry>(memory_->Find(cache_, key));
  }

  /// Returns the entry, even if it is too large to be kept.
  std::shared_ptr<const Entry> Put(const std::string& key, std::shared_ptr<const Entry> entry) {
    return std::static_pointer_cast<const Entry>(memory_->Put(cache_, key, std::move(entry)));
  }

 private:
  std::shared_ptr<CacheMemory> memory_;
  CacheMemory::SubCache& cache_;
};

}  // namespace winnow
