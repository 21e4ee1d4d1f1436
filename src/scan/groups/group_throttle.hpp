#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>

#include "scan/backoff.hpp"

namespace winnow {

/// Has a group limit step aside while its groups are so small that little is dropped. Data changes along a table, so
/// it is tried again, after many times as many rows. Thread-safe.
class GroupThrottle {
 public:
  /// A limit is reviewed once it has kept this many rows, and whenever that has doubled.
  static constexpr size_t kFirstRows = 8192;

  /// A limit that `only_feeds_scan` saves no work but what the scan skips, and so may spend little more than that.
  GroupThrottle(uint64_t rows_per_group, uint64_t expected_rows, bool only_feeds_scan);

  /// Whether the limit is to look at these rows, which have reached it.
  bool Admits(size_t rows);
  bool is_paused() const;

  /// Rows that a scan has left out for the limit's sake.
  void NoteSpared(int64_t rows);
  /// What came of some rows that were admitted.
  void NoteSeen(size_t rows, size_t kept, size_t new_groups);
  /// Takes note of rows that were kept and have been dropped after all, and decides whether to go on.
  void Review(size_t dropped);

 private:
  /// A row costs a look-up in a hash table, and a try takes many rows, so even the first pause is long.
  static constexpr uint64_t kPausePerRowTried = 32;

  /// What has been seen since the last pause.
  struct Tally {
    double rows = 0;
    double kept = 0;
    double groups = 0;
    double rows_reviewed = 0;
    double repeats_reviewed = 0;
  };

  bool IsPromising(double repeats) const;

  double rows_per_group_;
  double expected_rows_;
  mutable std::mutex mutex_;
  Tally tally_;
  Backoff backoff_{kPausePerRowTried, kPausePerRowTried};
  double allowance_;  ///< The rows that it may yet look at. Each row that the scan is spared adds one.
};

}  // namespace winnow
