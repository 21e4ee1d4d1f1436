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

/// The one budget of bytes that several `LruCache`s share, and the entries of them all. When it runs out, the cache
/// that holds most gives up what it has used least recently, so that one kind of entry can't push out the others.
/// It must be owned by a `shared_ptr`. Thread-safe.
///
/// A hit only marks its entry, which is then passed over once when its turn to go has come. Moving it to the front at
/// once would make the threads of a scan wait for each other at every file.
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
  struct Shelf {
    Weigh weigh = nullptr;
    size_t used = 0;
    Slots slots = {};  ///< The last is the next to go.
    std::unordered_map<std::string_view, Slots::iterator> by_key = {};
  };

  Shelf& AddShelf(Weigh weigh);
  AnyEntry Find(Shelf& shelf, std::string_view key);
  AnyEntry Put(Shelf& shelf, const std::string& key, AnyEntry entry);

  AnyEntry Lend(std::shared_ptr<Slot> slot);
  void Reweigh(Slot& slot);
  // These two move slots to `dropped`, to be freed once the lock is released.
  void Drop(Shelf& shelf, Slots::iterator slot, Slots& dropped);
  void ShrinkTo(size_t bytes, Slots& dropped);

  std::shared_mutex mutex_;
  std::atomic<size_t> budget_;
  size_t used_ = 0;
  std::list<Shelf> shelves_;
};

/// Keeps the most recently used entries of one kind. `Entry::memory_used()` may grow while an entry is in use, and is
/// charged when the pointer that `Find` or `Put` gave is let go. Thread-safe.
template <class Entry>
class LruCache {
 public:
  explicit LruCache(std::shared_ptr<CacheMemory> memory)
      : memory_(std::move(memory)),
        shelf_(memory_->AddShelf([](const void* entry) { return static_cast<const Entry*>(entry)->memory_used(); })) {}

  std::shared_ptr<const Entry> Find(std::string_view key) {
    return std::static_pointer_cast<const Entry>(memory_->Find(shelf_, key));
  }

  /// Returns the entry, also if it is too large to be kept.
  std::shared_ptr<const Entry> Put(const std::string& key, std::shared_ptr<const Entry> entry) {
    return std::static_pointer_cast<const Entry>(memory_->Put(shelf_, key, std::move(entry)));
  }

 private:
  std::shared_ptr<CacheMemory> memory_;
  CacheMemory::Shelf& shelf_;
};

}  // namespace winnow
