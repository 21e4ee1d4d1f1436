#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "scan/read/row_matcher.hpp"
#include "scan/scan_context.hpp"
#include "scan/schedule/schedule.hpp"

namespace winnow {

/// One run of a scan. It keeps nothing for a later run, and starts no thread: each of the host's threads makes a
/// `Worker`.
class Scan {
 public:
  /// The result of a call of `Worker::Next`.
  struct Step {
    enum class Kind : uint8_t {
      kRows,      ///< The sink holds `rows` rows of `file`. If that is 0, there is nothing yet: call again.
      kHostFile,  ///< The host is to deliver the rows of `file` that pass the filters, and then call again.
      kEndOfRun,  ///< See `Arrangement`.
      kDone,
    };
    Kind kind = Kind::kDone;
    size_t rows = 0;
    size_t file = 0;
    Arrangement arrangement = Arrangement::kAsDelivered;
  };

  /// One thread's part in the scan. It must not outlive the `Scan`.
  class Worker {
   public:
    explicit Worker(Scan& scan) : scan_(scan), matcher_(scan.context_) {}

    /// Does a bounded amount of work. Throws a `FileError` for a file that can't be read.
    Step Next(RowSink& sink);

    /// Returns the batch number of the last step, which never decreases. Batch numbers follow the order of a sorted
    /// scan. In any other they follow the table's order, unless there is a top-N, feedback or an unordered limit.
    uint64_t batch() const { return batch_; }

   private:
    Step Deliver(RowSink& sink);

    Scan& scan_;
    RowMatcher matcher_;
    std::unique_ptr<Cursor> cursor_;
    Arrangement arrangement_ = Arrangement::kAsDelivered;
    uint64_t batch_ = 0;
  };

  Scan(ScanRequest request, const ScanEnvironment& environment);

  double progress() const { return context_.progress(); }

 private:
  ScanContext context_;
  std::unique_ptr<Schedule> schedule_;
};

}  // namespace winnow
