#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "scan/read/row_matcher.hpp"
#include "scan/scan_context.hpp"
#include "scan/schedule/schedule.hpp"

namespace winnow {

/// One run of a scan. It keeps nothing for a later run, and starts no thread: each of the host's makes a `Worker`.
class Scan {
 public:
  /// What a call of `Worker::Next` came to.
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

  class Worker {
   public:
    explicit Worker(Scan& scan) : scan_(scan), matcher_(scan.context_) {}

    /// Does a bounded amount of work. Throws a `FileError` for a file that can't be read.
    Step Next(RowSink& sink);

    /// Of the last step. It never falls. It follows the order of a sorted scan, or else the table's, unless there is a
    /// top-N, feedback or an unordered limit.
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
