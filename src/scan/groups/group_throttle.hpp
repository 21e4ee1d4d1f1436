#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>

#include "scan/backoff.hpp"

namespace winnow {

/// Pauses a group limit while its groups are so small that it drops few rows. Data changes along a table, so the limit
/// is tried again after a pause of many times the rows that it was tried on. Thread-safe.
class GroupThrottle {
 public:
  /// A limit is reviewed once it has kept this many rows, and whenever that has doubled. It is four batches, so that
  /// one odd batch decides nothing.
  static constexpr size_t kFirstRows = 8192;

  /// A limit that `only_feeds_scan` saves no work but what the scan skips, and so may spend little more than that.
  GroupThrottle(uint64_t rows_per_group, uint64_t expected_rows, bool only_feeds_scan);

  /// Returns whether the limit should look at a batch of this many rows, and charges them to the pause or the
  /// allowance.
  bool Admits(size_t rows);
  bool is_paused() const;

  /// Records rows that a scan has skipped because of the limit.
  void NoteSpared(int64_t rows);
  /// Records how many of some admitted rows were kept, and how many new groups they formed.
  void NoteSeen(size_t rows, size_t kept, size_t new_groups);
  /// Records that `dropped` rows which were kept have since been beaten, and decides whether to pause.
  void Review(size_t dropped);

 private:
  /// A row costs a look-up in a hash table, and a try takes many rows, so even the first pause is long. A limit that
  /// never pays then sees about 3% of the rows. A longer pause would waste less, but be slower to notice a change.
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
  double allowance_;  ///< How many more rows the limit may look at. Each row that the scan skips adds one.
};

}  // namespace winnow
