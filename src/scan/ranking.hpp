#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "scan/scan_context.hpp"
#include "scan/shared_boundary.hpp"

namespace winnow {

/// The boundaries that a scan's rows compete for: nearly always one, but `min` and `max` together have two. It ranks
/// zones by their bounds on the keys of all of them. Thread-safe.
class Ranking {
 public:
  /// How a zone stands against the boundaries at one moment.
  struct Standing {
    Verdict verdict = Verdict::kAll;
    /// One that rules the zone out, or else the only boundary's, if it has any.
    std::shared_ptr<const Cutoff> cutoff = {};
  };

  Ranking(const ScanContext& context, std::vector<Feedback> goals);

  size_t goal_count() const { return goals_.size(); }
  const SortOrder& order(size_t goal = 0) const { return goals_[goal].boundary->order(); }
  /// The keys of each goal in turn.
  const std::vector<size_t>& columns() const { return columns_; }

  std::vector<ColumnBounds> BoundsIn(const Zone& zone) const;
  /// One goal's part of what `BoundsIn` gave.
  KeyBounds Part(KeyBounds bounds, size_t goal) const {
    return bounds.subspan(first_columns_[goal], goals_[goal].columns.size());
  }

  Standing Judge(KeyBounds bounds) const;
  /// Makes every row a winner. Comes before the ranking is shared among threads.
  void IgnoreBoundaries() { ignores_boundaries_ = true; }

 private:
  const ScanContext& context_;
  std::vector<Feedback> goals_;
  std::vector<size_t> columns_;
  std::vector<size_t> first_columns_;  ///< By goal, its place in `columns_`.
  bool ignores_boundaries_ = false;
};

}  // namespace winnow
