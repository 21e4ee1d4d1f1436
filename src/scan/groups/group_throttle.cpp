#include "scan/groups/group_throttle.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace winnow {
namespace {

/// A limit that only feeds a scan must fill some groups before anything can be skipped, so it may always look at this
/// many rows. More would let more groups fill, but waste more look-ups where nothing is ever skipped.
constexpr double kMinAllowance = 65'536;

}  // namespace

GroupThrottle::GroupThrottle(uint64_t rows_per_group, uint64_t expected_rows, bool only_feeds_scan)
    : rows_per_group_(static_cast<double>(rows_per_group)),
      expected_rows_(static_cast<double>(expected_rows)),
      allowance_(only_feeds_scan ? std::max(kMinAllowance, expected_rows_ / kPausePerRowTried)
                                 : std::numeric_limits<double>::infinity()) {}

bool GroupThrottle::Admits(size_t rows) {
  const std::scoped_lock lock(mutex_);
  if (backoff_.Skips(rows) || allowance_ <= 0) {
    return false;
  }
  allowance_ -= static_cast<double>(rows);
  return true;
}

bool GroupThrottle::is_paused() const {
  const std::scoped_lock lock(mutex_);
  return backoff_.is_paused();
}

void GroupThrottle::NoteSpared(int64_t rows) {
  const std::scoped_lock lock(mutex_);
  allowance_ += static_cast<double>(rows);
  tally_.rows += static_cast<double>(rows);
}

void GroupThrottle::NoteSeen(size_t rows, size_t kept, size_t new_groups) {
  const std::scoped_lock lock(mutex_);
  tally_.rows += static_cast<double>(rows);
  tally_.kept += static_cast<double>(kept);
  tally_.groups += static_cast<double>(new_groups);
}

/// Whether a limit that has dropped little so far is likely to drop more. `repeats` is the mean number of rows that a
/// group has had after its first. Early on, large groups whose rows are scattered look like small ones. But their
/// repeats grow in proportion to the rows seen, while those of small groups stay level.
bool GroupThrottle::IsPromising(double repeats) const {
  // The square root lies halfway, on a log scale, between staying level and growing in proportion.
  const bool grows =
      tally_.rows_reviewed == 0 || repeats >= tally_.repeats_reviewed * std::sqrt(tally_.rows / tally_.rows_reviewed);
  // A group that ends with twice the rows that it keeps drops half of them, which is what `Review` asks for.
  const bool will_overflow = repeats * expected_rows_ / tally_.rows >= 2 * rows_per_group_;
  // Groups of four times the limit should be dropping rows already. If not, their rows tie or memory has run out.
  const bool has_had_its_chance = repeats > 4 * rows_per_group_;
  return grows && will_overflow && !has_had_its_chance;
}

void GroupThrottle::Review(size_t dropped) {
  const std::scoped_lock lock(mutex_);
  tally_.kept = std::max(0.0, tally_.kept - static_cast<double>(dropped));
  // Every thread asks for reviews, but a trend shows only once the rows have grown by half since the last one.
  if (backoff_.is_paused() || tally_.rows < std::max<double>(kFirstRows, 1.5 * tally_.rows_reviewed)) {
    return;
  }
  const double repeats = tally_.rows / std::max(1.0, tally_.groups) - 1;
  // The look-ups are taken to pay if they drop at least half of the rows.
  if (2 * tally_.kept <= tally_.rows || IsPromising(repeats)) {
    tally_.rows_reviewed = tally_.rows;
    tally_.repeats_reviewed = repeats;
  } else {
    backoff_.NoteFailure(static_cast<uint64_t>(tally_.rows));
    tally_ = {};
  }
}

}  // namespace winnow
