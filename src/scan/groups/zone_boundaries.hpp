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
/// is none if those can't be listed, or if one of them has no boundary yet. Thread-safe.
class ZoneBoundaries {
 public:
  ZoneBoundaries(const ScanContext& context, const Feedback& ordering);

  /// Returns the boundary for a zone with these bounds on the group keys, or null.
  std::shared_ptr<const Boundary> FindByBounds(KeyBounds bounds);
  /// Returns the boundary for a row group, or null. Its dictionaries list its groups where its bounds allow too many.
  std::shared_ptr<const Boundary> FindByDictionaries(RowGroupReader& reader) const;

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
  /// Returns an axis for each key. One is left empty if it would take the number of groups past `max_groups`.
  std::vector<Axis> AxesOf(KeyBounds bounds, size_t max_groups) const;
  Known Search(KeyBounds bounds, uint64_t version);
  std::shared_ptr<const Boundary> WorstAmong(const std::vector<Axis>& axes) const;
  /// Returns the newest boundary that was found for bounds which contain these, or null.
  std::shared_ptr<const Boundary> Inherited(KeyBounds bounds) const;

  const ScanContext& context_;
  std::shared_ptr<const GroupBoundaries> boundaries_;
  std::vector<size_t> columns_;
  std::vector<ColumnTest> filtered_;  ///< For each group key, the values that the scan's filters let through.

  std::mutex mutex_;
  /// The union of the bounds of the zones that were judged before any group was full, as all row groups usually are.
  std::vector<ColumnBounds> hull_;
  std::deque<Known> known_;     ///< The newest first. Boundaries only tighten, so an old boundary still holds.
  Backoff backoff_;             ///< Pauses searches that lead to no skip. It counts calls of `FindByBounds`.
  uint64_t zones_skipped_ = 0;  ///< How many zones the scan had skipped by the last search.
};

}  // namespace winnow
