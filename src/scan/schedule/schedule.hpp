#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "scan/read/cursor.hpp"

namespace winnow {

/// What a host has to do with a batch of a sorted scan to have its rows in order.
enum class Arrangement : uint8_t {
  kAsDelivered,
  kReverse,  ///< Within the batch.
  kSortRun,  ///< Gather the batches up to the end of the run, and sort them.
};

/// What a thread is to do next.
struct Assignment {
  enum class Kind : uint8_t {
    kRows,
    kHostFile,     ///< Have the host's own reader deliver this file.
    kCountedFile,  ///< Deliver one row that stands for all of this file's.
    kEndOfRun,     ///< After the last rows that are to be sorted together.
    kAskAgain,     ///< The thread did a share of the planning.
    kHelp,         ///< Help the threads that are at work, and then ask again.
    kDone,
  };

  Kind kind = Kind::kDone;
  size_t file = 0;  ///< Unless it has a cursor.
  uint32_t counted_rows = 0;
  /// Never falls within a thread. Where order matters, it is the order of the rows.
  uint64_t batch = 0;
  std::unique_ptr<Cursor> cursor = {};
  Arrangement arrangement = Arrangement::kAsDelivered;
};

/// Decides which thread reads what, and when. Thread-safe.
class Schedule {
 public:
  virtual ~Schedule() = default;

  /// `last_batch` is that of the thread's last assignment. May wait, but only for work that is running.
  virtual Assignment Next(RowMatcher& matcher, uint64_t last_batch) = 0;

  /// Takes note of `rows` delivered from a batch, and says whether more of that batch are needed.
  virtual bool WantsMore(uint64_t /*batch*/, size_t /*rows*/) { return true; }

 protected:
  /// Runs `job` with the lock released, and returns its result with the lock held again.
  template <class Job>
  auto RunUnlocked(std::unique_lock<std::mutex>& lock, const Job& job) {
    ++running_jobs_;
    lock.unlock();
    const auto end = [&] {
      lock.lock();
      --running_jobs_;
      job_ended_.notify_all();
    };
    try {
      auto result = job();
      end();
      return result;
    } catch (...) {
      end();
      has_failed_ = true;
      throw;
    }
  }

  std::mutex mutex_;
  std::condition_variable job_ended_;
  size_t running_jobs_ = 0;
  bool has_failed_ = false;  ///< The thread that failed raises the error, and the others just stop.
};

std::unique_ptr<Schedule> MakeFileOrderSchedule(ScanContext& context);
std::unique_ptr<Schedule> MakeTopNSchedule(ScanContext& context, const TopN& top_n);
std::unique_ptr<Schedule> MakeSortedSchedule(ScanContext& context, const TopN& top_n);
std::unique_ptr<Schedule> MakeFeedbackSchedule(ScanContext& context);

}  // namespace winnow
