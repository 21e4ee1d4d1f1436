#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "scan/backoff.hpp"
#include "scan/groups/group_boundaries.hpp"
#include "scan/read/row_group_reader.hpp"
#include "scan/top_n/shared_boundary.hpp"

namespace winnow {

/// Gives a zone one boundary from the boundaries of many groups: the worst among all the groups that it can hold. There
/// is none if those can't be listed, or if one of them is not full. Thread-safe.
class ZoneBoundaries {
 public:
  ZoneBoundaries(const ScanContext& context, const Feedback& ordering);

  /// For a zone with these bounds on the groups' keys.
  std::shared_ptr<const Boundary> ByBounds(KeyBounds bounds);
  /// For a row group, by its dictionaries where its bounds leave too many groups.
  std::shared_ptr<const Boundary> ByDictionaries(RowGroupReader& reader) const;

 private:
  /// The values that one of the groups' keys can have.
  using Axis = std::vector<Cell>;

  struct Known {
    std::vector<ColumnBounds> bounds;
    uint64_t version = 0;
    std::shared_ptr<const Boundary> boundary;
  };

  std::optional<Axis> AxisOf(size_t key, const ColumnBounds& bounds, size_t most) const;
  std::optional<Axis> AxisOf(size_t key, const ColumnBounds& bounds, parquet::LeafReader& leaf) const;
  /// An axis is empty if it would make for more than `max_groups`.
  std::vector<Axis> AxesOf(KeyBounds bounds, size_t max_groups) const;
  Known Search(KeyBounds bounds, uint64_t version);
  std::shared_ptr<const Boundary> WorstAmong(const std::vector<Axis>& axes) const;
  /// The newest boundary that is known for bounds which hold these, or null.
  std::shared_ptr<const Boundary> Inherited(KeyBounds bounds) const;

  const ScanContext& context_;
  std::shared_ptr<const GroupBoundaries> boundaries_;
  std::vector<size_t> columns_;
  std::vector<ColumnTest> filtered_;  ///< By key: what the scan's filters leave of it.

  std::mutex mutex_;
  std::vector<ColumnBounds> hull_;  ///< Of the zones that were judged before any group was full: all the row groups.
  std::deque<Known> known_;         ///< The newest first. Boundaries only tighten, so an old boundary still holds.
  Backoff backoff_;                 ///< From searches, in calls.
  uint64_t zones_skipped_ = 0;      ///< At the last search.
};

}  // namespace winnow
