#include "scan/groups/group_boundaries.hpp"

#include <array>
#include <mutex>
#include <utility>

namespace winnow {

GroupBoundaries::GroupBoundaries(GroupLimit limit, Allocator& allocator, const Options& options)
    : limit_(std::move(limit)),
      throttle_(limit_.count, options.expected_rows, options.only_feeds_scan),
      table_(limit_.count, limit_.kind == RankKind::kDenseRank, allocator, options.max_bytes) {}

bool GroupBoundaries::has_displaced() const {
  const std::shared_lock lock(mutex_);
  return table_.has_displaced();
}

size_t GroupBoundaries::Select(const GroupedKeys& rows, RowSet positions, bool or_equal, uint32_t* out) const {
  const std::shared_lock lock(mutex_);
  table_.Prefetch(rows, positions);
  size_t count = 0;
  positions.ForEach([&](size_t /*i*/, size_t position) {
    const auto boundary = table_.BoundaryFor(rows, position);
    const auto standing = boundary ? Compare(rows.key(position), *boundary) : std::strong_ordering::less;
    out[count] = static_cast<uint32_t>(position);
    count += static_cast<size_t>(or_equal ? std::is_lteq(standing) : std::is_lt(standing));
  });
  return count;
}

size_t GroupBoundaries::Offer(const GroupedKeys& rows, RowSet positions, uint32_t* out) {
  if (positions.empty()) {
    throttle_.NoteSeen(rows.size(), 0, 0);
    return 0;
  }
  // If each row beats the one before it, as in a log that is ranked newest first, then going backwards keeps few rows
  // where going forwards would keep them all.
  const bool backwards = std::is_lt(Compare(rows.key(positions.back()), rows.key(positions.front())));
  std::array<bool, kBatchRows> is_kept;
  size_t new_groups = 0;
  {
    const std::scoped_lock lock(mutex_);
    const size_t groups = table_.groups();
    bool has_changed = false;
    for (size_t done = 0; done < positions.size(); ++done) {
      const size_t i = backwards ? positions.size() - 1 - done : done;
      const auto standing = table_.Offer(rows, positions[i]);
      has_changed |= std::is_lt(standing);
      is_kept[i] = limit_.keeps_ties() ? std::is_lteq(standing) : std::is_lt(standing);
    }
    new_groups = table_.groups() - groups;
    if (has_changed) {
      NoteChange();
    }
  }
  size_t count = 0;
  positions.ForEach([&](size_t i, size_t position) {
    out[count] = static_cast<uint32_t>(position);
    count += static_cast<size_t>(is_kept[i]);
  });
  throttle_.NoteSeen(rows.size(), count, new_groups);
  return count;
}

std::optional<Key> GroupBoundaries::WorstBoundary(const GroupedKeys& rows) const {
  const std::shared_lock lock(mutex_);
  table_.Prefetch(rows, RowSet::Run(0, rows.size()));
  std::optional<PackedKey> worst;
  for (size_t position = 0; position < rows.size(); ++position) {
    const auto boundary = table_.BoundaryFor(rows, position);
    if (!boundary) {
      return std::nullopt;
    }
    worst = worst && std::is_gteq(Compare(*worst, *boundary)) ? worst : boundary;
  }
  return worst ? std::optional(Unpack(limit_.order, *worst)) : std::nullopt;
}

void GroupBoundaries::Clear() {
  const std::scoped_lock lock(mutex_);
  table_.Clear();
  NoteChange();
}

void GroupBoundaries::NoteChange() {
  full_groups_ = table_.full_groups();
  ++version_;
}

}  // namespace winnow
