#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "scan/groups/zone_boundaries.hpp"
#include "scan/scan_context.hpp"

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

  Ranking(ScanContext& context, std::vector<Feedback> goals);

  ScanContext& context() const { return context_; }
  size_t goal_count() const { return goals_.size(); }
  const Feedback& goal(size_t number) const { return goals_[number]; }
  const SortOrder& order(size_t goal = 0) const { return goals_[goal].order(); }
  bool has_groups() const { return !group_cutoffs_.empty(); }
  /// Whether the groups have proved too small, for now, for their boundaries to drop much.
  bool is_resting() const;
  /// The keys of each goal in turn, and then those of the groups.
  const std::vector<size_t>& columns() const { return columns_; }

  std::vector<ColumnBounds> BoundsIn(const Zone& zone) const;
  /// One goal's part of what `BoundsIn` gave.
  KeyBounds Part(KeyBounds bounds, size_t goal) const {
    return bounds.subspan(first_columns_[goal], goals_[goal].columns.size());
  }
  KeyBounds GroupPart(KeyBounds bounds) const { return bounds.last(goals_[0].group_columns.size()); }

  /// One goal's cutoff for a zone, or null.
  std::shared_ptr<const Cutoff> CutoffOf(size_t goal, KeyBounds bounds) const;
  Standing Judge(KeyBounds bounds) const;
  /// The ranking for the parts of one row group, whose dictionaries may tell which groups it holds.
  Ranking Within(RowGroupReader& reader) const;
  /// Tells the groups' trials what the scan has left out since it last did.
  void ReportSpared() const;
  /// Makes every row a winner. Comes before the ranking is shared among threads.
  void IgnoreBoundaries() { ignores_boundaries_ = true; }

 private:
  ScanContext& context_;
  std::vector<Feedback> goals_;
  std::vector<size_t> columns_;
  std::vector<size_t> first_columns_;  ///< By goal, its place in `columns_`.
  bool ignores_boundaries_ = false;

  // Under a group limit.
  std::vector<std::shared_ptr<GroupCutoffs>> group_cutoffs_;      ///< By goal.
  std::vector<std::shared_ptr<const Cutoff>> row_group_cutoffs_;  ///< The same, in what `Within` gives.
  std::shared_ptr<Counter> rows_reported_;
};

}  // namespace winnow
