#pragma once

#include <atomic>
#include <cstddef>
#include <iterator>
#include <list>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace winnow {

/// Keeps the most recently used entries that fit a budget of bytes. `Entry::memory_used()` may grow, and is asked
/// again at each use. Thread-safe.
///
/// A hit only marks its entry, which is then passed over once when its turn to go has come. Moving it to the front at
/// once would make the threads of a scan wait for each other at every file.
template <class Entry>
class LruCache {
 public:
  explicit LruCache(size_t budget) : budget_(budget) {}

  std::shared_ptr<const Entry> Find(std::string_view key) {
    std::shared_lock reading(mutex_);
    const auto found = by_key_.find(key);
    if (found == by_key_.end()) {
      return nullptr;
    }
    Slot& slot = *found->second;
    slot.was_hit = true;
    Reweigh(slot);
    auto entry = slot.entry;
    if (used_ > budget_) {
      reading.unlock();
      const std::scoped_lock lock(mutex_);
      ShrinkTo(budget_);
    }
    return entry;
  }

  void Put(const std::string& key, std::shared_ptr<const Entry> entry) {
    const std::scoped_lock lock(mutex_);
    if (const auto old = by_key_.find(key); old != by_key_.end()) {
      Drop(old->second);
    }
    const size_t weight = WeightOf(key, *entry);
    if (weight > budget_) {
      return;
    }
    ShrinkTo(budget_ - weight);
    Slot& slot = slots_.emplace_front(key, std::move(entry));
    Reweigh(slot);
    by_key_.emplace(slot.key, slots_.begin());
  }

  void SetBudget(size_t budget) {
    const std::scoped_lock lock(mutex_);
    budget_ = budget;
    ShrinkTo(budget);
  }

 private:
  struct Slot {
    Slot(std::string its_key, std::shared_ptr<const Entry> its_entry)
        : key(std::move(its_key)), entry(std::move(its_entry)) {}

    std::string key;
    std::shared_ptr<const Entry> entry;
    std::atomic<size_t> weight = 0;
    std::atomic<bool> was_hit = false;
  };

  using Position = typename std::list<Slot>::iterator;  // NOLINT(readability-redundant-typename): Clang 15 needs it

  static size_t WeightOf(const std::string& key, const Entry& entry) {
    return sizeof(Slot) + key.size() + entry.memory_used();
  }

  void Reweigh(Slot& slot) {
    if (const size_t weight = WeightOf(slot.key, *slot.entry); weight != slot.weight) {
      used_ += weight - slot.weight.exchange(weight);
    }
  }

  void Drop(Position slot) {
    used_ -= slot->weight;
    by_key_.erase(slot->key);
    slots_.erase(slot);
  }

  void ShrinkTo(size_t bytes) {
    while (used_ > bytes) {
      const auto last = std::prev(slots_.end());
      if (last->was_hit.exchange(false)) {
        slots_.splice(slots_.begin(), slots_, last);
      } else {
        Drop(last);
      }
    }
  }

  std::shared_mutex mutex_;
  size_t budget_;
  std::atomic<size_t> used_ = 0;
  std::list<Slot> slots_;  ///< The last is the next to go.
  std::unordered_map<std::string_view, Position> by_key_;
};

}  // namespace winnow
