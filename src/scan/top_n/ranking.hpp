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
    std::shared_ptr<const Boundary> boundary = {};
  };

  Ranking(ScanContext& context, std::vector<Feedback> orderings);

  ScanContext& context() const { return context_; }
  size_t ordering_count() const { return orderings_.size(); }
  const Feedback& ordering(size_t number) const { return orderings_[number]; }
  const SortOrder& order(size_t ordering = 0) const { return orderings_[ordering].order(); }
  bool has_groups() const { return !zone_boundaries_.empty(); }
  /// Whether the groups have proved too small, for now, for their boundaries to drop much.
  bool is_paused() const;
  /// The keys of each ordering in turn, and then those of the groups.
  const std::vector<size_t>& columns() const { return columns_; }

  std::vector<ColumnBounds> BoundsIn(const Zone& zone) const;
  /// One ordering's part of what `BoundsIn` gave.
  KeyBounds Part(KeyBounds bounds, size_t ordering) const {
    return bounds.subspan(first_columns_[ordering], orderings_[ordering].columns.size());
  }
  KeyBounds GroupPart(KeyBounds bounds) const { return bounds.last(orderings_[0].group_columns.size()); }

  /// One ordering's boundary for a zone, or null.
  std::shared_ptr<const Boundary> FindBoundary(size_t ordering, KeyBounds bounds) const;
  Standing Judge(KeyBounds bounds) const;
  /// The ranking for the parts of one row group, whose dictionaries may tell which groups it holds.
  Ranking Within(RowGroupReader& reader) const;
  /// Tells the groups' trials what the scan has left out since it last did.
  void ReportSpared() const;
  /// Makes every row a winner. Comes before the ranking is shared among threads.
  void IgnoreBoundaries() { ignores_boundaries_ = true; }

 private:
  ScanContext& context_;
  std::vector<Feedback> orderings_;
  std::vector<size_t> columns_;
  std::vector<size_t> first_columns_;  ///< By ordering, its place in `columns_`.
  bool ignores_boundaries_ = false;

  // Under a group limit.
  std::vector<std::shared_ptr<ZoneBoundaries>> zone_boundaries_;       ///< By ordering.
  std::vector<std::shared_ptr<const Boundary>> row_group_boundaries_;  ///< The same, in what `Within` gives.
  std::shared_ptr<Counter> rows_reported_;
};

}  // namespace winnow
