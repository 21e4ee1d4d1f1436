#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "scan/groups/group_boundaries.hpp"

namespace winnow {

/// One thread's part in a group limit: it offers batches to the groups' boundaries, and has their throttle review the
/// outcome whenever the rows that were kept have doubled.
class GroupLimiter {
 public:
  explicit GroupLimiter(std::shared_ptr<GroupBoundaries> boundaries) : boundaries_(std::move(boundaries)) {}

  const std::shared_ptr<GroupBoundaries>& boundaries() const { return boundaries_; }

  /// Returns whether to offer a batch of this many rows. If not, the limit is paused, and all of them must be passed
  /// on.
  bool Admits(size_t rows) { return boundaries_->throttle().Admits(rows); }

  /// Lists in `kept` the positions of the rows that are among their group's best so far, and returns how many.
  /// `exclude(kept, count)` is called first. It removes any rows that must not count toward their group's limit, and
  /// returns the new count.
  template <class Exclude>
  size_t Offer(const GroupedKeys& keys, size_t rows, uint32_t* kept, const Exclude& exclude) {
    size_t count = boundaries_->Select(keys, RowSet::Run(0, rows), boundaries_->limit().keeps_ties(), kept);
    count = boundaries_->Offer(keys, RowSet::List(kept, exclude(kept, count)), kept);
    rows_kept_ += count;
    return count;
  }

  /// Must be called after each `Offer`. When a review is due, `drop_beaten()` may drop rows that the host still holds
  /// and that have since been beaten, and returns how many.
  template <class DropBeaten>
  void ReviewIfDue(const DropBeaten& drop_beaten) {
    if (rows_kept_ >= review_at_) {
      const size_t dropped = drop_beaten();
      boundaries_->throttle().Review(dropped);
      rows_kept_ -= dropped;
      review_at_ = std::max(GroupThrottle::kFirstRows, 2 * rows_kept_);
    }
  }

 private:
  std::shared_ptr<GroupBoundaries> boundaries_;
  size_t rows_kept_ = 0;
  size_t review_at_ = GroupThrottle::kFirstRows;
};

}  // namespace winnow
