#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace winnow {

/// Keeps the most recently used entries that fit a budget of bytes. `Entry::memory_used()` may grow, and is asked
/// again at each use. Thread-safe.
template <class Entry>
class LruCache {
 public:
  explicit LruCache(size_t budget) : budget_(budget) {}

  std::shared_ptr<const Entry> Find(std::string_view key) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_key_.find(key);
    if (found == by_key_.end()) {
      return nullptr;
    }
    auto entry = found->second->entry;
    Touch(found->second);
    return entry;
  }

  void Put(const std::string& key, std::shared_ptr<const Entry> entry) {
    const std::scoped_lock lock(mutex_);
    auto found = by_key_.find(key);
    if (found == by_key_.end()) {
      slots_.push_front({.key = key});
      found = by_key_.emplace(slots_.front().key, slots_.begin()).first;
    }
    found->second->entry = std::move(entry);
    Touch(found->second);
  }

  void SetBudget(size_t budget) {
    const std::scoped_lock lock(mutex_);
    budget_ = budget;
    Evict();
  }

 private:
  struct Slot {
    std::string key;
    std::shared_ptr<const Entry> entry = {};
    size_t weight = 0;
  };

  using Position = typename std::list<Slot>::iterator;  // NOLINT(readability-redundant-typename): Clang 15 needs it

  void Touch(Position slot) {
    slots_.splice(slots_.begin(), slots_, slot);
    used_ -= slot->weight;
    slot->weight = sizeof(Slot) + slot->key.size() + slot->entry->memory_used();
    used_ += slot->weight;
    Evict();
  }

  void Evict() {
    for (; used_ > budget_; slots_.pop_back()) {
      used_ -= slots_.back().weight;
      by_key_.erase(slots_.back().key);
    }
  }

  std::mutex mutex_;
  size_t budget_;
  size_t used_ = 0;
  std::list<Slot> slots_;  ///< Most recently used first.
  std::unordered_map<std::string_view, Position> by_key_;
};

}  // namespace winnow
