#include "scan/groups/group_boundaries.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <numeric>
#include <utility>

namespace winnow {
namespace {

constexpr size_t kMostShards = 32;
/// A thread holds a lock for a small part of its time, so a few share a shard with little waiting.
constexpr size_t kThreadsPerShard = 2;

using KeptPositions = std::array<bool, kBatchRows>;

size_t ListKept(RowSet positions, const KeptPositions& is_kept, uint32_t* out) {
  size_t count = 0;
  positions.ForEach([&](size_t /*i*/, size_t position) {
    out[count] = static_cast<uint32_t>(position);
    count += static_cast<size_t>(is_kept[position]);
  });
  return count;
}

}  // namespace

GroupBoundaries::GroupBoundaries(GroupLimit limit, Allocator& allocator, const Options& options)
    : limit_(std::move(limit)), throttle_(limit_.count, options.expected_rows, options.only_feeds_scan) {
  const size_t shards =
      limit_.groups.size() == 0 ? 1 : std::clamp<size_t>(options.threads / kThreadsPerShard, 1, kMostShards);
  while (shards_.size() < shards) {
    shards_.emplace_back(limit_, allocator, options.max_bytes / shards);
  }
}

template <class Visit>
void GroupBoundaries::ForEachShard(const GroupedKeys& rows, RowSet positions, const Visit& visit) const {
  const size_t shards = shards_.size();
  if (shards == 1 || positions.empty()) {
    visit(0, positions);
    return;
  }
  // A table finds its slots by the hash's low bits, so the shard goes by the high ones.
  const auto shard_of = [&](size_t position) { return rows.hash(position) * uint64_t{shards} >> 32; };
  std::array<uint32_t, kMostShards + 1> starts{};
  positions.ForEach([&](size_t /*i*/, size_t position) { ++starts[shard_of(position) + 1]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  PositionBatch by_shard;
  auto ends = starts;
  positions.ForEach([&](size_t /*i*/, size_t position) { by_shard[ends[shard_of(position)]++] = position; });
  // Threads start at different shards, so that they don't queue behind each other.
  for (size_t turn = 0; turn < shards; ++turn) {
    if (const size_t shard = (shard_of(positions.front()) + turn) % shards; starts[shard] < ends[shard]) {
      visit(shard, RowSet::List(&by_shard[starts[shard]], ends[shard] - starts[shard]));
    }
  }
}

bool GroupBoundaries::has_displaced() const {
  return std::ranges::any_of(shards_, [](const Shard& shard) {
    const std::shared_lock lock(shard.mutex);
    return shard.table.has_displaced();
  });
}

size_t GroupBoundaries::Select(const GroupedKeys& rows, RowSet positions, bool or_equal, uint32_t* out) const {
  KeptPositions is_kept;
  ForEachShard(rows, positions, [&](size_t shard, RowSet own) {
    const std::shared_lock lock(shards_[shard].mutex);
    const GroupTable& table = shards_[shard].table;
    table.Prefetch(rows, own);
    own.ForEach([&](size_t /*i*/, size_t position) {
      const auto boundary = table.BoundaryFor(rows, position);
      const auto standing = boundary ? Compare(rows.key(position), *boundary) : std::strong_ordering::less;
      is_kept[position] = or_equal ? std::is_lteq(standing) : std::is_lt(standing);
    });
  });
  return ListKept(positions, is_kept, out);
}

size_t GroupBoundaries::Offer(const GroupedKeys& rows, RowSet positions, uint32_t* out) {
  if (positions.empty()) {
    throttle_.NoteSeen(rows.size(), 0, 0);
    return 0;
  }
  // If each row beats the one before it, as in a log that is ranked newest first, then going backwards keeps few rows
  // where going forwards would keep them all.
  const bool backwards = std::is_lt(Compare(rows.key(positions.back()), rows.key(positions.front())));
  KeptPositions is_kept;
  size_t new_groups = 0;
  ForEachShard(rows, positions, [&](size_t shard, RowSet own) {
    const std::scoped_lock lock(shards_[shard].mutex);
    GroupTable& table = shards_[shard].table;
    const size_t groups = table.groups();
    const size_t full_groups = table.full_groups();
    bool has_changed = false;
    for (size_t done = 0; done < own.size(); ++done) {
      const size_t position = own[backwards ? own.size() - 1 - done : done];
      const auto standing = table.Offer(rows, position);
      has_changed |= std::is_lt(standing);
      is_kept[position] = limit_.keeps_ties() ? std::is_lteq(standing) : std::is_lt(standing);
    }
    new_groups += table.groups() - groups;
    if (has_changed) {
      full_groups_ += table.full_groups() - full_groups;
      ++version_;
    }
  });
  const size_t count = ListKept(positions, is_kept, out);
  throttle_.NoteSeen(rows.size(), count, new_groups);
  return count;
}

std::optional<Key> GroupBoundaries::WorstBoundary(const GroupedKeys& rows) const {
  std::vector<uint64_t> worst;  // It is a copy, as a shard's keys may move once its lock is released.
  bool all_are_full = rows.size() > 0;
  ForEachShard(rows, RowSet::Run(0, rows.size()), [&](size_t shard, RowSet own) {
    const std::shared_lock lock(shards_[shard].mutex);
    shards_[shard].table.Prefetch(rows, own);
    for (size_t i = 0; i < own.size() && all_are_full; ++i) {
      const auto boundary = shards_[shard].table.BoundaryFor(rows, own[i]);
      all_are_full = boundary.has_value();
      if (boundary && (worst.empty() || std::is_lt(Compare(worst, *boundary)))) {
        worst.assign(boundary->begin(), boundary->end());
      }
    }
  });
  return all_are_full ? std::optional(Unpack(limit_.order, worst)) : std::nullopt;
}

void GroupBoundaries::Clear() {
  for (Shard& shard : shards_) {
    const std::scoped_lock lock(shard.mutex);
    full_groups_ -= shard.table.full_groups();
    shard.table.Clear();
  }
  ++version_;
}

}  // namespace winnow
