#include <catch.hpp>
#include <map>
#include <set>

#include "scan/group_boundaries.hpp"
#include "support.hpp"

namespace winnow::test {
namespace {

Cell RandomCell(Random& random, Storage storage, size_t spread) {
  if (random.OneIn(9)) {
    return std::nullopt;
  }
  const size_t pick = random.Below(spread);
  const Int128 number = static_cast<int64_t>(pick) - 3;
  switch (storage) {
    case Storage::kString:
      return std::string(pick % 5 * 7 - pick % 5 % 2, '\xff') + std::string(pick / 5 % 3, static_cast<char>(pick / 15));
    case Storage::kDouble:
      return Int128{pick == 0 ? kNanKey : FloatKey(static_cast<double>(number) / 2)};
    case Storage::kInt128:
      return number * (Int128{1} << (pick % 3 * 40));
    case Storage::kUInt64:
      return Int128{static_cast<uint64_t>(number)};
    default:
      return number;
  }
}

SortOrder RandomOrder(Random& random, size_t most_keys) {
  std::vector<SortKey> keys(random.Below(most_keys + 1));
  std::ranges::generate(keys, [&] {
    const auto storage = random.Pick<Storage>(
        {Storage::kInt16, Storage::kInt64, Storage::kUInt64, Storage::kInt128, Storage::kDouble, Storage::kString});
    return SortKey{.storage = storage, .descending = random.OneIn(2), .nulls_first = random.OneIn(2)};
  });
  return SortOrder(keys);
}

Key RandomKey(Random& random, const SortOrder& order, size_t spread) {
  Key key(order.size());
  for (size_t i = 0; i < key.size(); ++i) {
    key[i] = RandomCell(random, order[i].storage, spread);
  }
  return key;
}

struct Row {
  Key group;
  Key key;
};

void Read(const GroupLimit& limit, std::span<const Row> rows, GroupedKeys& batch) {
  batch.Read(RowSet::Run(0, rows.size()), [&](size_t column, RowSet /*all*/, ColumnBatch& out) {
    const bool is_group = column < limit.groups.size();
    const size_t key = is_group ? column : column - limit.groups.size();
    std::vector<Cell> cells(rows.size());
    std::ranges::transform(rows, cells.begin(), [&](const Row& row) { return (is_group ? row.group : row.key)[key]; });
    WriteCells((is_group ? limit.groups : limit.order)[key].storage, cells, out);
  });
}

/// The keys of each group that rank within the limit, best first.
std::map<Key, std::vector<Key>> BestOf(const GroupLimit& limit, const std::vector<Row>& rows) {
  std::map<Key, std::vector<Key>> groups;
  for (const Row& row : rows) {
    groups[row.group].push_back(row.key);
  }
  for (auto& [_, keys] : groups) {
    std::ranges::sort(keys, [&](const Key& a, const Key& b) { return limit.order.Better(a, b); });
    size_t end = 0;
    for (size_t rank = 0; end < keys.size(); ++end) {
      if (end == 0 || keys[end] != keys[end - 1] || limit.kind == RankKind::kRowNumber) {
        rank = limit.kind == RankKind::kDenseRank ? rank + 1 : end + 1;
      }
      if (rank > limit.count) {
        break;
      }
    }
    keys.resize(end);
  }
  return groups;
}

TEST_CASE("Packed keys compare as their keys do, and unpack to them") {
  Random random(61);
  for (int round = 0; round < 200; ++round) {
    const GroupLimit limit{.groups = {}, .order = RandomOrder(random, 3)};
    std::vector<Row> rows(40);
    std::ranges::generate(rows, [&] { return Row{.group = {}, .key = RandomKey(random, limit.order, 40)}; });
    GroupedKeys batch(limit.groups, limit.order, Allocator::System());
    Read(limit, rows, batch);
    for (size_t i = 1; i < rows.size(); ++i) {
      REQUIRE(Unpack(limit.order, batch.key(i)) == rows[i].key);
      REQUIRE((Compare(batch.key(i - 1), batch.key(i)) == limit.order.Compare(rows[i - 1].key, rows[i].key)));
    }
  }
}

TEST_CASE("Group boundaries keep the best rows, and with room for it, know each group's exactly") {
  Random random(62);
  for (int round = 0; round < 150; ++round) {
    const GroupLimit limit{
        .groups = RandomOrder(random, 2),
        .order = RandomOrder(random, 2),
        .count = random.Pick<uint32_t>({1, 2, 3, 11}),
        .kind = random.Pick<RankKind>({RankKind::kRowNumber, RankKind::kRank, RankKind::kDenseRank})};
    const auto most_bytes = random.Pick<size_t>({100, 3000, 1 << 24, 1 << 24});
    const auto group_spread = random.Pick<size_t>({2, 20});
    std::vector<Row> rows(600);
    std::ranges::generate(rows, [&] {
      return Row{.group = RandomKey(random, limit.groups, group_spread), .key = RandomKey(random, limit.order, 60)};
    });
    if (random.OneIn(3)) {
      std::ranges::sort(rows, [&](const Row& a, const Row& b) { return limit.order.Better(b.key, a.key); });
    }

    GroupBoundaries boundaries(limit, Allocator::System(), {.most_bytes = most_bytes});
    GroupedKeys batch(limit.groups, limit.order, Allocator::System());
    std::vector<Row> kept;
    PositionBatch positions;
    for (size_t first = 0; first < rows.size(); first += 20) {
      Read(limit, std::span(rows).subspan(first, 20), batch);
      const size_t count = boundaries.Offer(batch, RowSet::Run(0, 20), positions.data());
      std::transform(positions.data(), positions.data() + count, std::back_inserter(kept),
                     [&](uint32_t position) { return rows[first + position]; });
    }
    CAPTURE(round);
    const auto best = BestOf(limit, rows);
    REQUIRE(BestOf(limit, kept) == best);

    for (const auto& [group, keys] : best) {
      Read(limit, {{{.group = group, .key = keys.back()}}}, batch);
      REQUIRE(boundaries.Select(batch, RowSet::Run(0, 1), /*or_equal=*/true, positions.data()) == 1);
      const size_t places =
          limit.kind == RankKind::kDenseRank ? std::set(keys.begin(), keys.end()).size() : keys.size();
      if (most_bytes > 3000) {
        REQUIRE(boundaries.WorstBoundary(batch) == (places >= limit.count ? std::optional(keys.back()) : std::nullopt));
      }
    }
  }
}

TEST_CASE("A limit that only feeds a scan goes on for as long as the scan skips") {
  GroupTrial trial(1, 32'000'000, /*only_feeds_scan=*/true);
  CHECK(trial.Admits(1'000'000));
  CHECK(!trial.Admits(1));
  trial.NoteSpared(10);
  CHECK(trial.Admits(10));
}

TEST_CASE("A limit that drops little rests, and is tried again") {
  GroupTrial trial(1, 1'000'000, /*only_feeds_scan=*/false);
  trial.NoteSeen(10'000, 10'000, 10'000);
  trial.Review(0);
  CHECK(!trial.Admits(320'000));
  CHECK(trial.Admits(1));
}

}  // namespace
}  // namespace winnow::test
