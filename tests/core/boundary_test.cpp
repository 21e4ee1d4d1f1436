#include "prune/boundary.hpp"

#include <catch.hpp>
#include <map>

#include "filter/keys/key_batch.hpp"
#include "invented_zone.hpp"
#include "prune/judge.hpp"
#include "prune/runs.hpp"
#include "scan/top_n/shared_boundary.hpp"

namespace winnow::test {
namespace {

/// On the first columns of an invented zone.
SortOrder RandomOrder(Random& random) {
  constexpr std::array kStorages = {Storage::kInt128, Storage::kDouble, Storage::kString};
  std::vector<SortKey> keys(1 + random.Below(kColumns));
  for (size_t i = 0; i < keys.size(); ++i) {
    keys[i] = {.storage = kStorages[i], .descending = random.OneIn(2), .nulls_first = random.OneIn(2)};
  }
  return SortOrder(keys);
}

/// Without the comparisons of `SortOrder`, which are under test.
std::vector<Key> Sorted(std::vector<Key> rows, const SortOrder& order) {
  for (size_t i = order.size(); i-- > 0;) {
    const auto by_key = [i](const Key& row) { return row[i]; };
    if (order[i].descending) {
      std::ranges::stable_sort(rows, std::greater(), by_key);
    } else {
      std::ranges::stable_sort(rows, std::less(), by_key);
    }
    std::ranges::stable_partition(rows, [&](const Key& row) { return row[i].has_value() != order[i].nulls_first; });
  }
  return rows;
}

struct KeyedZone {
  std::vector<Key> rows;
  std::vector<ColumnBounds> bounds;
};

std::vector<KeyedZone> RandomZones(Random& random, const SortOrder& order, size_t count) {
  std::vector<KeyedZone> zones(count);
  for (KeyedZone& zone : zones) {
    const InventedZone invented(random);
    for (Key row : invented.rows()) {
      row.resize(order.size());
      zone.rows.push_back(std::move(row));
    }
    for (size_t key = 0; key < order.size(); ++key) {
      zone.bounds.push_back(invented.Bounds(key));
    }
  }
  return zones;
}

void Append(const std::vector<Key>& rows, std::vector<Key>& to) { to.insert(to.end(), rows.begin(), rows.end()); }

TEST_CASE("The zones that a counted boundary keeps hold the first N rows") {
  Random random(4);
  int dropped = 0;
  for (int round = 0; round < Rounds(3'000); ++round) {
    const SortOrder order = RandomOrder(random);
    const size_t count = 1 + random.Below(8);
    const auto zones = RandomZones(random, order, 6);
    std::vector<CountedZone> counted(zones.size());
    std::ranges::transform(zones, counted.begin(), [&](const KeyedZone& zone) {
      return CountedZone{.worst = order.Worst(zone.bounds), .rows = zone.rows.size()};
    });
    const Predicate may_win = order.BetterThan(CountedBoundary(order, counted, count), /*or_equal=*/true);
    std::vector<Key> all;
    std::vector<Key> kept;
    for (const KeyedZone& zone : zones) {
      const bool is_dropped = Judge(may_win, KeyZone(zone.bounds)) == Verdict::kNone;
      dropped += static_cast<int>(is_dropped);
      Append(zone.rows, all);
      Append(is_dropped ? std::vector<Key>() : zone.rows, kept);
    }
    all = Sorted(all, order);
    kept = Sorted(kept, order);
    const Key last = all[std::min(count, all.size()) - 1];
    const size_t with_ties = std::ranges::find(all, last) - all.begin() + std::ranges::count(all, last);
    all.resize(with_ties);
    kept.resize(std::min(with_ties, kept.size()));
    CAPTURE(round);
    REQUIRE((kept == all));
  }
  CHECK(dropped > Rounds(1'500));
}

TEST_CASE("Sorting each run sorts them all") {
  Random random(14);
  int cuts = 0;
  for (int round = 0; round < Rounds(3'000); ++round) {
    const SortOrder order = RandomOrder(random);
    const auto zones = RandomZones(random, order, 3);
    const std::vector<KeyBounds> bounds = {zones[0].bounds, zones[1].bounds, zones[2].bounds};
    std::vector<Key> run_by_run;
    const auto runs = CutIntoRuns(order, bounds);
    for (const auto& run : runs) {
      std::vector<Key> rows;
      for (const size_t zone : run) {
        Append(zones[zone].rows, rows);
      }
      Append(Sorted(rows, order), run_by_run);
    }
    cuts += static_cast<int>(runs.size()) - 1;
    std::vector<Key> all;
    for (const KeyedZone& zone : zones) {
      Append(zone.rows, all);
    }
    CAPTURE(round);
    REQUIRE((run_by_run == Sorted(all, order)));
  }
  CHECK(cuts > Rounds(1'000));
}

TEST_CASE("Batches of keys compare and filter as single keys do") {
  Random random(15);
  for (int round = 0; round < 200; ++round) {
    const SortOrder order = RandomOrder(random);
    std::vector<Key> rows;
    for (const KeyedZone& zone : RandomZones(random, order, 20)) {
      Append(zone.rows, rows);
    }
    const KeyReader read = [&](size_t key, RowSet wanted, ColumnBatch& out) {
      std::vector<Cell> cells;
      wanted.ForEach([&](size_t /*i*/, size_t row) { cells.push_back(rows[row][key]); });
      WriteCells(order[key].storage, cells, out);
    };
    const size_t boundary = random.Below(rows.size());
    const bool or_equal = random.OneIn(2);
    KeyBatch batch(order);
    batch.Read(RowSet::Run(0, rows.size()), read);
    std::vector<uint32_t> expected;
    for (uint32_t row = 0; row < rows.size(); ++row) {
      const bool ties = rows[row] == rows[boundary];
      const bool is_better = !ties && Sorted({rows[boundary], rows[row]}, order)[0] == rows[row];
      REQUIRE((batch.At(row) == rows[row]));
      REQUIRE(std::is_lt(batch.Compare(row, boundary)) == is_better);
      REQUIRE(std::is_eq(batch.Compare(row, boundary)) == ties);
      if (is_better || (ties && or_equal)) {
        expected.push_back(row);
      }
    }
    PositionBatch kept;
    ColumnBatch scratch;
    const size_t count = KeyFilter(order, rows[boundary])
                             .Select(RowSet::Run(0, rows.size()), order.size(), or_equal, read, scratch, kept.data());
    REQUIRE(std::vector(kept.begin(), kept.begin() + count) == expected);
  }
}

TEST_CASE("A running boundary is the N-th best key offered, of rows or of groups") {
  Random random(5);
  for (int round = 0; round < 200; ++round) {
    const SortOrder order = RandomOrder(random).First(1);
    const auto count = random.Pick<size_t>({1, 2, 7, 7, 60, 1100});
    const bool has_groups = random.OneIn(2);
    RunningBoundary running(order, count);
    std::vector<Key> offered;
    std::map<uint64_t, std::vector<Key>> groups;
    for (size_t left = random.Below(4 * count); left > 0; --left) {
      const Key key = {random.OneIn(9) ? Cell() : Cell(Int128{random.Below(3 * count)})};
      if (has_groups) {
        const uint64_t group = random.Below(2 * count);
        running.OfferGroup(key, group);
        groups[group].push_back(key);
      } else {
        const size_t rows = 1 + random.Below(3);
        running.OfferRows(key, rows);
        offered.insert(offered.end(), rows, key);
      }
      if (running.is_due()) {
        running.Update();
      }
    }
    running.Update();
    for (const auto& [group, keys] : groups) {
      offered.push_back(Sorted(keys, order).front());
    }
    CAPTURE(round);
    REQUIRE((running.boundary() == (offered.size() < count ? Key() : Sorted(offered, order)[count - 1])));
  }
}

SortOrder Ascending(size_t keys) { return SortOrder(std::vector<SortKey>(keys)); }

TEST_CASE("No key is better than itself") {
  const Key key = {Int128{1}};
  CHECK(!SortKey{.descending = false}.Better(key[0], key[0]));
  CHECK(!SortKey{.descending = true}.Better(key[0], key[0]));
  CHECK(!Ascending(1).HasBetterWorst(key, key));
  CHECK(!Ascending(1).HasBetterBest(key, key));
}

TEST_CASE("A possible NaN is a zone's best, but not its promise") {
  const SortOrder order({{.storage = Storage::kDouble, .descending = true}});
  const std::vector<ColumnBounds> bounds = {{.upper = FloatKey(2), .may_have_nans = true}};
  CHECK(order.Best(bounds) == Key{kNanKey});
  CHECK(order.LikelyBestKey(bounds) == Key{FloatKey(2)});
}

TEST_CASE("A zone knows nothing of the keys past its bounds") {
  const std::vector bounds = {ColumnBounds::Exactly(Int128{1})};
  CHECK(KeyZone(bounds).Bounds(1) == ColumnBounds{});
}

TEST_CASE("A zone of exactly N rows proves a counted boundary") {
  const std::vector<CountedZone> zones = {{.worst = {Int128{9}}, .rows = 5}, {.worst = {Int128{4}}, .rows = 3}};
  CHECK(CountedBoundary(Ascending(1), zones, 3) == zones[1].worst);
  CHECK(CountedBoundary(Ascending(1), zones, 4) == zones[0].worst);
}

TEST_CASE("Ties with a counted boundary are kept until the rows have been read") {
  SharedBoundary boundary(Ascending(1), 1, /*keeps_ties=*/false, Rule::kTopNBoundary);
  const std::vector tying = {ColumnBounds::Exactly(Int128{4})};
  boundary.SetCounted({Int128{4}});
  CHECK(Judge(boundary.Current()->may_win, KeyZone(tying)) == Verdict::kAll);
  boundary.OfferRows({{{Int128{4}}, 1}});
  CHECK(Judge(boundary.Current()->may_win, KeyZone(tying)) == Verdict::kNone);
}

TEST_CASE("A running boundary is due after a change, and says whether it moved") {
  RunningBoundary running(Ascending(1), 1);
  running.OfferGroup({Int128{4}}, 0);
  CHECK(running.Update());
  running.OfferGroup({Int128{4}}, 0);
  CHECK(!running.is_due());
  running.OfferGroup({Int128{5}}, 1);
  CHECK(running.is_due());
  CHECK(!running.Update());
}

TEST_CASE("Zones that touch are runs of their own, unless a further key may overlap") {
  using Runs = std::vector<std::vector<size_t>>;
  const std::vector low = {ColumnBounds::Between(Int128{1}, Int128{2})};
  const std::vector constant = {ColumnBounds::Exactly(Int128{2})};
  const std::vector<KeyBounds> zones = {constant, constant, low};
  CHECK(CutIntoRuns(Ascending(1), zones) == Runs{{2}, {0}, {1}});
  CHECK(CutIntoRuns(Ascending(2), zones) == Runs{{2, 0, 1}});
}

}  // namespace
}  // namespace winnow::test
