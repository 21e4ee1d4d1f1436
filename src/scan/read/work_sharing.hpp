#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

namespace winnow {

/// Lets the threads of a scan that have run out of row groups help those that haven't. Often a single row group holds
/// the whole answer, and decompressing a page of each of its columns is most of the query. Thread-safe.
class WorkSharing {
 public:
  /// While one of these lives, its thread may yet ask for help. It must not outlive the call into the scan, as the
  /// others wait for it.
  class MayNeedHelp {
   public:
    explicit MayNeedHelp(WorkSharing& work_sharing);
    MayNeedHelp(const MayNeedHelp&) = delete;
    MayNeedHelp& operator=(const MayNeedHelp&) = delete;
    ~MayNeedHelp();

   private:
    WorkSharing& work_sharing_;
  };

  /// Runs `task(0)` to `task(count - 1)` on this thread and on any that help. Waits for them all, and rethrows an error
  /// of theirs.
  void Share(size_t count, const std::function<void(size_t)>& task);

  /// Runs other threads' tasks, and returns once the last `MayNeedHelp` has ended.
  void Help();

 private:
  struct Job {
    const std::function<void(size_t)>& task;
    size_t count = 0;
    size_t started = 0;
    size_t ended = 0;
    std::exception_ptr failure = nullptr;
  };

  void RunNextTask(Job& job, std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable changed_;
  size_t may_need_help_ = 0;
  size_t lulls_ = 0;             ///< How often `may_need_help_` has fallen to zero.
  std::vector<Job*> open_jobs_;  ///< The jobs with a task that has not started.
};

}  // namespace winnow
