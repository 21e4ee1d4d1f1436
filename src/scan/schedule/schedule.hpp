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
  kReverse,  ///< Reverse the rows within the batch.
  kSortRun,  ///< Gather the batches up to the end of the run, and sort them.
};

/// What a thread is to do next.
struct Assignment {
  enum class Kind : uint8_t {
    kRows,         ///< Deliver the rows of `cursor`.
    kHostFile,     ///< Have the host's own reader deliver this file.
    kCountedFile,  ///< Deliver one row that stands for all of this file's.
    kEndOfRun,     ///< Tell the host that it has all the rows that are to be sorted together.
    kAskAgain,     ///< The thread did a share of the planning.
    kHelp,         ///< Help the threads that are at work, and then ask again.
    kDone,
  };

  Kind kind = Kind::kDone;
  size_t file = 0;  ///< Set for `kHostFile` and `kCountedFile`.
  uint32_t counted_rows = 0;
  /// This never decreases within a thread. Where order matters, batch numbers give the order of the rows.
  uint64_t batch = 0;
  std::unique_ptr<Cursor> cursor = {};
  Arrangement arrangement = Arrangement::kAsDelivered;
};

/// Decides which thread reads what, and when. The `Scan` owns it, and all of the scan's workers call it at once.
class Schedule {
 public:
  virtual ~Schedule() = default;

  /// Returns the calling thread's next assignment. `matcher` is that thread's own, and `last_batch` is the batch of its
  /// last assignment, or 0. It may wait, but only for work that is running. Throws a `FileError` for a file that can't
  /// be read, and whatever the host throws.
  virtual Assignment Next(RowMatcher& matcher, uint64_t last_batch) = 0;

  /// Is called after each `Cursor::Next` with the number of rows that it delivered. Returns false to drop the cursor.
  virtual bool WantsMore(uint64_t /*batch*/, size_t /*rows*/) { return true; }
  /// Is called before the thread goes back to the host, with its cursor unless that has ended or failed. Returns the
  /// cursor if the thread is to keep it. Otherwise the thread asks for its next assignment.
  virtual std::unique_ptr<Cursor> EndTurn(uint64_t /*batch*/, std::unique_ptr<Cursor> unfinished) { return unfinished; }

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

// `context` and `top_n` must outlive the schedule. Making one lists some or all of the table's files.
std::unique_ptr<Schedule> MakeFileOrderSchedule(ScanContext& context);
std::unique_ptr<Schedule> MakeTopNSchedule(ScanContext& context, const TopN& top_n);
std::unique_ptr<Schedule> MakeSortedSchedule(ScanContext& context, const TopN& top_n);
std::unique_ptr<Schedule> MakeFeedbackSchedule(ScanContext& context);

}  // namespace winnow
