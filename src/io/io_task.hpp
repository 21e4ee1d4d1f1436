#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <utility>
#include <vector>

namespace winnow {

/// A host's threads for work that mostly waits for a store. Thread-safe.
class IoPool {
 public:
  virtual ~IoPool() = default;

  /// It may never get to the work, which must not throw.
  virtual void Offer(std::function<void()> work) = 0;
  /// Drops the work that has not started, and waits for the rest.
  virtual void Drain() = 0;
};

/// Work that is done once: by the pool, or by the first thread to need its result. So nobody waits for a busy pool.
/// Dropping an I/O task cancels it unless it has started, so what it uses must last until the pool is drained.
template <class Result>
class IoTask {
 public:
  template <class Work>
  IoTask(IoPool& pool, Work work)
      : result_(std::make_shared<const Future>(std::async(std::launch::deferred, std::move(work)))) {
    pool.Offer([wanted = std::weak_ptr(result_)] {
      if (const auto result = wanted.lock()) {
        Future(*result).wait();
      }
    });
  }

  void Wait() const { Future(*result_).wait(); }
  /// Rethrows the work's error.
  decltype(auto) Get() const { return Future(*result_).get(); }

 private:
  using Future = std::shared_future<Result>;

  std::shared_ptr<const Future> result_;
};

/// Runs `task(0)` to `task(count - 1)` with the pool's help, if there is one. Waits for them all, and rethrows the
/// first one's error.
template <class Task>
void RunTogether(IoPool* pool, size_t count, const Task& task) {
  if (pool == nullptr) {
    for (size_t i = 0; i < count; ++i) {
      task(i);
    }
    return;
  }
  std::vector<IoTask<void>> io_tasks;
  io_tasks.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    io_tasks.emplace_back(*pool, [&task, i] { task(i); });
  }
  std::ranges::for_each(io_tasks, &IoTask<void>::Wait);
  std::ranges::for_each(io_tasks, &IoTask<void>::Get);
}

}  // namespace winnow
