#include "prune/boundary.hpp"

#include <catch.hpp>

#include "invented_zone.hpp"
#include "prune/judge.hpp"

namespace winnow::test {
namespace {

SortKey RandomKey(Random& random) {
  return {.column = random.Below(kColumns), .descending = random.OneIn(2), .nulls_first = random.OneIn(2)};
}

/// Without `SortKey::Better`, which is under test.
void Sort(std::vector<Cell>& keys, const SortKey& key) {
  std::ranges::sort(keys);  // NULL first.
  const auto values = std::ranges::find_if(keys, [](const Cell& cell) { return cell.has_value(); });
  if (key.descending) {
    std::reverse(values, keys.end());
  }
  if (!key.nulls_first) {
    std::ranges::rotate(keys, values);
  }
}

TEST_CASE("The zones that a counted boundary keeps hold the first N rows") {
  Random random(4);
  int dropped = 0;
  for (int round = 0; round < 10'000; ++round) {
    const SortKey key = RandomKey(random);
    const size_t count = 1 + random.Below(8);
    std::vector<InventedZone> zones;
    std::vector<CountedZone> counted;
    for (int i = 0; i < 6; ++i) {
      const InventedZone& zone = zones.emplace_back(random);
      counted.push_back({.worst = key.Worst(zone.Bounds(key.column)), .rows = zone.rows().size()});
    }
    const KeyBound boundary = CountedBoundary(key, counted, count);
    std::vector<Cell> all;
    std::vector<Cell> kept;
    for (const InventedZone& zone : zones) {
      const bool is_dropped =
          boundary.is_known && Judge(key.BetterThan(boundary.value, true), zone.Bounds(key.column)) == Verdict::kNone;
      dropped += static_cast<int>(is_dropped);
      for (const auto& row : zone.rows()) {
        all.push_back(row[key.column]);
        if (!is_dropped) {
          kept.push_back(row[key.column]);
        }
      }
    }
    Sort(all, key);
    Sort(kept, key);
    const Cell last = all[std::min(count, all.size()) - 1];
    const size_t with_ties = std::ranges::find(all, last) - all.begin() + std::ranges::count(all, last);
    all.resize(with_ties);
    kept.resize(std::min(with_ties, kept.size()));
    CAPTURE(round);
    REQUIRE((kept == all));
  }
  CHECK(dropped > 5'000);
}

TEST_CASE("A running boundary is the N-th best key offered") {
  Random random(5);
  for (int round = 0; round < 300; ++round) {
    const SortKey key = RandomKey(random);
    const auto count = random.Pick<size_t>({1, 2, 7, 1500});
    RunningBoundary running(key, count);
    std::vector<Cell> offered;
    for (int batch = 0; batch < 5; ++batch) {
      std::vector<Cell> keys(random.Below(count + 2));
      std::ranges::generate(keys, [&] { return random.OneIn(9) ? Cell() : Cell(Int128{random.Below(3 * count)}); });
      offered.insert(offered.end(), keys.begin(), keys.end());
      running.Offer(keys);
    }
    running.Settle();
    Sort(offered, key);
    CAPTURE(round);
    REQUIRE(running.boundary().is_known == (offered.size() >= count));
    REQUIRE((offered.size() < count || running.boundary().value == offered[count - 1]));
  }
}

}  // namespace
}  // namespace winnow::test
