#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <shared_mutex>

#include "filter/keys/group_table.hpp"
#include "scan/groups/group_throttle.hpp"

namespace winnow {

enum class RankKind : uint8_t { kRowNumber, kRank, kDenseRank };

/// A top-N within each group: only the rows that rank within `count` in their group are needed.
struct GroupLimit {
  SortOrder groups;  ///< The keys that form the groups. Their directions don't matter.
  SortOrder order;
  uint32_t count = 0;
  RankKind kind = RankKind::kRowNumber;

  bool keeps_ties() const { return kind != RankKind::kRowNumber; }
};

/// Keeps the boundary of each group under a `GroupLimit`, from the rows that have been offered. Thread-safe.
/// The groups are spread over shards by their hash, so that threads seldom want the same lock.
class GroupBoundaries {
 public:
  struct Options {
    size_t max_bytes = 0;
    uint64_t expected_rows = 0;
    bool only_feeds_scan = false;  ///< See `GroupThrottle`.
    size_t threads = 1;
  };

  GroupBoundaries(GroupLimit limit, Allocator& allocator, const Options& options);

  const GroupLimit& limit() const { return limit_; }
  GroupThrottle& throttle() { return throttle_; }
  /// Returns a number that changes whenever a boundary may have changed.
  uint64_t version() const { return version_; }
  /// Returns how many groups have seen enough rows to have a boundary.
  size_t full_groups() const { return full_groups_; }
  /// Whether a row that was kept may since have been beaten by a better one.
  bool has_displaced() const;

  // These two list positions in `out`, which may be where `positions` lie, and return how many.

  /// Lists the rows that beat their group's boundary, and with `or_equal` those that tie with it on the keys that they
  /// have.
  size_t Select(const GroupedKeys& rows, RowSet positions, bool or_equal, uint32_t* out) const;
  /// Takes rows that have not been offered before, and lists those that must be kept for now. The throttle counts the
  /// rest of the batch as dropped.
  size_t Offer(const GroupedKeys& rows, RowSet positions, uint32_t* out);

  /// Returns the worst boundary among the groups of a batch, or nothing if one of them has no boundary.
  std::optional<Key> WorstBoundary(const GroupedKeys& rows) const;

  /// Frees the table of groups, and so forgets all boundaries.
  void Clear();

 private:
  struct Shard {
    Shard(const GroupLimit& limit, Allocator& allocator, size_t max_bytes)
        : table(limit.count, limit.kind == RankKind::kDenseRank, allocator, max_bytes) {}

    mutable std::shared_mutex mutex;
    GroupTable table;
  };

  /// Calls `visit` with the number of each shard that has some of `positions`, and with those in their order.
  template <class Visit>
  void ForEachShard(const GroupedKeys& rows, RowSet positions, const Visit& visit) const;

  GroupLimit limit_;
  GroupThrottle throttle_;
  std::deque<Shard> shards_;
  std::atomic<uint64_t> version_ = 0;
  std::atomic<size_t> full_groups_ = 0;
};

}  // namespace winnow
