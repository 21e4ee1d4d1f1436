#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "scan/groups/zone_boundaries.hpp"
#include "scan/scan_context.hpp"

namespace winnow {

/// Judges and ranks zones against a scan's boundaries. There is nearly always one ordering, with one boundary, but
/// `min` and `max` together have two. Thread-safe.
class Ranking {
 public:
  /// How a zone stands against the boundaries at one moment.
  struct Standing {
    Verdict verdict = Verdict::kAll;
    /// If the verdict is "none", a boundary that rules the zone out. Otherwise the current boundary if there is only
    /// one ordering, or else null.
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
  /// Returns the key columns of each ordering in turn, followed by those of the groups.
  const std::vector<size_t>& columns() const { return columns_; }

  std::vector<ColumnBounds> BoundsIn(const Zone& zone) const;
  /// Returns one ordering's part of what `BoundsIn` gave.
  KeyBounds Part(KeyBounds bounds, size_t ordering) const {
    return bounds.subspan(first_columns_[ordering], orderings_[ordering].columns.size());
  }
  KeyBounds GroupPart(KeyBounds bounds) const { return bounds.last(orderings_[0].group_columns.size()); }

  /// Returns one ordering's boundary for a zone, or null.
  std::shared_ptr<const Boundary> FindBoundary(size_t ordering, KeyBounds bounds) const;
  Standing Judge(KeyBounds bounds) const;
  /// Returns the ranking for the parts of one row group, whose dictionaries may tell which groups it holds.
  Ranking NarrowToRowGroup(RowGroupReader& reader) const;
  /// Tells the groups' throttles how many rows the scan has skipped since the last call.
  void ReportSpared() const;
  /// Makes every row a winner. It must be called before the ranking is shared among threads.
  void IgnoreBoundaries() { ignores_boundaries_ = true; }

 private:
  ScanContext& context_;
  std::vector<Feedback> orderings_;
  std::vector<size_t> columns_;
  std::vector<size_t> first_columns_;  ///< Where each ordering's keys start in `columns_`.
  bool ignores_boundaries_ = false;

  // These are set only under a group limit.
  std::vector<std::shared_ptr<ZoneBoundaries>> zone_boundaries_;  ///< One for each ordering.
  std::vector<std::shared_ptr<const Boundary>>
      row_group_boundaries_;  ///< One for each ordering, set by `NarrowToRowGroup`.
  std::shared_ptr<Counter> rows_reported_;
};

}  // namespace winnow
