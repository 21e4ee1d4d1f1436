#pragma once

#include <array>
#include <functional>
#include <mutex>
#include <thread>

namespace winnow {

/// Several values, each under a lock of its own, so that threads seldom meet at one.
template <class T>
class Sharded {
 public:
  /// Calls `use` with the value that a hash picks, and holds its lock meanwhile.
  template <class Use>
  decltype(auto) With(size_t hash, const Use& use) {
    Shard& shard = shards_[hash % shards_.size()];
    const std::scoped_lock lock(shard.mutex);
    return use(shard.value);
  }

  template <class Use>
  decltype(auto) WithOwn(const Use& use) {
    return With(std::hash<std::thread::id>()(std::this_thread::get_id()), use);
  }

 private:
  struct alignas(64) Shard {
    std::mutex mutex;
    T value;
  };

  std::array<Shard, 31> shards_;
};

}  // namespace winnow
