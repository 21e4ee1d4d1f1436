#include "io/lru_cache.hpp"

#include <algorithm>
#include <iterator>
#include <mutex>

namespace winnow {

struct CacheMemory::Slot {
  Slot(SubCache& its_cache, std::string its_key, AnyEntry its_entry)
      : cache(its_cache), key(std::move(its_key)), entry(std::move(its_entry)), charged(Weight()) {}

  size_t Weight() const {
    constexpr size_t kNodes = 128;  // Roughly the list and map nodes, and the pointers' control blocks.
    return sizeof(Slot) + kNodes + key.size() + cache.weigh(entry.get());
  }

  SubCache& cache;
  std::string key;
  AnyEntry entry;
  std::atomic<size_t> charged;
  std::atomic<bool> was_hit = false;
  bool is_kept = false;
};

void CacheMemory::SetBudget(size_t budget) {
  if (budget_.exchange(budget) > budget) {
    Slots dropped;
    const std::scoped_lock lock(mutex_);
    ShrinkTo(budget, dropped);
  }
}

CacheMemory::SubCache& CacheMemory::AddSubCache(Weigh weigh) {
  const std::scoped_lock lock(mutex_);
  return caches_.emplace_back(SubCache{.weigh = weigh});
}

CacheMemory::AnyEntry CacheMemory::Find(SubCache& cache, std::string_view key) {
  std::shared_lock reading(mutex_);
  const auto found = cache.by_key.find(key);
  if (found == cache.by_key.end()) {
    return nullptr;
  }
  std::shared_ptr<Slot> slot = *found->second;
  reading.unlock();
  slot->was_hit = true;
  return Lend(std::move(slot));
}

CacheMemory::AnyEntry CacheMemory::Put(SubCache& cache, const std::string& key, AnyEntry entry) {
  auto slot = std::make_shared<Slot>(cache, key, std::move(entry));
  Slots dropped;
  std::unique_lock lock(mutex_);
  if (const auto old = cache.by_key.find(key); old != cache.by_key.end()) {
    Drop(cache, old->second, dropped);
  }
  if (const size_t budget = budget_; slot->charged <= budget) {
    ShrinkTo(budget - slot->charged, dropped);
    cache.slots.push_front(slot);
    cache.by_key.emplace(slot->key, cache.slots.begin());
    cache.used += slot->charged;
    used_ += slot->charged;
    slot->is_kept = true;
  }
  lock.unlock();
  return Lend(std::move(slot));
}

CacheMemory::AnyEntry CacheMemory::Lend(std::shared_ptr<Slot> slot) {
  const void* entry = slot->entry.get();
  return {entry,
          [memory = shared_from_this(), lent = std::move(slot)](const void* /*entry*/) { memory->Reweigh(*lent); }};
}

void CacheMemory::Reweigh(Slot& slot) {
  if (slot.Weight() == slot.charged) {
    return;
  }
  Slots dropped;
  const std::scoped_lock lock(mutex_);
  if (slot.is_kept) {
    const size_t weight = slot.Weight();
    const size_t growth = weight - slot.charged.exchange(weight);
    slot.cache.used += growth;
    used_ += growth;
    ShrinkTo(budget_, dropped);
  }
}

void CacheMemory::Drop(SubCache& cache, Slots::iterator slot, Slots& dropped) {
  (*slot)->is_kept = false;
  cache.used -= (*slot)->charged;
  used_ -= (*slot)->charged;
  cache.by_key.erase((*slot)->key);
  dropped.splice(dropped.end(), cache.slots, slot);
}

void CacheMemory::ShrinkTo(size_t bytes, Slots& dropped) {
  while (used_ > bytes) {
    SubCache& fullest = *std::ranges::max_element(caches_, {}, &SubCache::used);
    const auto last = std::prev(fullest.slots.end());
    if ((*last)->was_hit.exchange(false)) {
      fullest.slots.splice(fullest.slots.begin(), fullest.slots, last);
    } else {
      Drop(fullest, last, dropped);
    }
  }
}

}  // namespace winnow
