#include "io/lru_cache.hpp"

#include <algorithm>
#include <iterator>
#include <mutex>

namespace winnow {

struct CacheMemory::Slot {
  Slot(Shelf& its_shelf, std::string its_key, AnyEntry its_entry)
      : shelf(its_shelf), key(std::move(its_key)), entry(std::move(its_entry)), charged(Weight()) {}

  size_t Weight() const {
    constexpr size_t kNodes = 128;  // Of the list, the map and the pointers' counts.
    return sizeof(Slot) + kNodes + key.size() + shelf.weigh(entry.get());
  }

  Shelf& shelf;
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

CacheMemory::Shelf& CacheMemory::AddShelf(Weigh weigh) {
  const std::scoped_lock lock(mutex_);
  return shelves_.emplace_back(Shelf{.weigh = weigh});
}

CacheMemory::AnyEntry CacheMemory::Find(Shelf& shelf, std::string_view key) {
  std::shared_lock reading(mutex_);
  const auto found = shelf.by_key.find(key);
  if (found == shelf.by_key.end()) {
    return nullptr;
  }
  std::shared_ptr<Slot> slot = *found->second;
  reading.unlock();
  slot->was_hit = true;
  return Lend(std::move(slot));
}

CacheMemory::AnyEntry CacheMemory::Put(Shelf& shelf, const std::string& key, AnyEntry entry) {
  auto slot = std::make_shared<Slot>(shelf, key, std::move(entry));
  Slots dropped;
  std::unique_lock lock(mutex_);
  if (const auto old = shelf.by_key.find(key); old != shelf.by_key.end()) {
    Drop(shelf, old->second, dropped);
  }
  if (const size_t budget = budget_; slot->charged <= budget) {
    ShrinkTo(budget - slot->charged, dropped);
    shelf.slots.push_front(slot);
    shelf.by_key.emplace(slot->key, shelf.slots.begin());
    shelf.used += slot->charged;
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
    slot.shelf.used += growth;
    used_ += growth;
    ShrinkTo(budget_, dropped);
  }
}

void CacheMemory::Drop(Shelf& shelf, Slots::iterator slot, Slots& dropped) {
  (*slot)->is_kept = false;
  shelf.used -= (*slot)->charged;
  used_ -= (*slot)->charged;
  shelf.by_key.erase((*slot)->key);
  dropped.splice(dropped.end(), shelf.slots, slot);
}

void CacheMemory::ShrinkTo(size_t bytes, Slots& dropped) {
  while (used_ > bytes) {
    Shelf& fullest = *std::ranges::max_element(shelves_, {}, &Shelf::used);
    const auto last = std::prev(fullest.slots.end());
    if ((*last)->was_hit.exchange(false)) {
      fullest.slots.splice(fullest.slots.begin(), fullest.slots, last);
    } else {
      Drop(fullest, last, dropped);
    }
  }
}

}  // namespace winnow
