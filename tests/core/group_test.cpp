#include <catch.hpp>
#include <map>
#include <set>

#include "memory_scan.hpp"
#include "scan/groups/group_boundaries.hpp"
#include "scan/groups/zone_boundaries.hpp"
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

SortOrder RandomOrder(Random& random, size_t max_keys) {
  std::vector<SortKey> keys(random.Below(max_keys + 1));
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

Key KeyOf(int number) { return {Int128{number}}; }
Row RowOf(int group, int key) { return {.group = KeyOf(group), .key = KeyOf(key)}; }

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
    const auto max_bytes = random.Pick<size_t>({100, 3000, 1 << 24, 1 << 24});
    const auto group_spread = random.Pick<size_t>({2, 20});
    std::vector<Row> rows(600);
    std::ranges::generate(rows, [&] {
      return Row{.group = RandomKey(random, limit.groups, group_spread), .key = RandomKey(random, limit.order, 60)};
    });
    if (random.OneIn(3)) {
      std::ranges::sort(rows, [&](const Row& a, const Row& b) { return limit.order.Better(b.key, a.key); });
    }

    GroupBoundaries boundaries(limit, Allocator::System(), {.max_bytes = max_bytes});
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
      if (max_bytes > 3000) {
        REQUIRE(boundaries.WorstBoundary(batch) == (places >= limit.count ? std::optional(keys.back()) : std::nullopt));
      }
    }
  }
}

/// The least `count` integers of each group, where groups are integers too.
class LeastOfGroups {
 public:
  explicit LeastOfGroups(uint32_t count = 1, size_t max_bytes = 1 << 20)
      : boundaries_(std::make_shared<GroupBoundaries>(
            GroupLimit{.groups = SortOrder({SortKey{}}), .order = SortOrder({SortKey{}}), .count = count},
            Allocator::System(), GroupBoundaries::Options{.max_bytes = max_bytes})),
        batch_(boundaries_->limit().groups, boundaries_->limit().order, Allocator::System()) {}

  const GroupBoundaries& boundaries() const { return *boundaries_; }
  Feedback ordering() const { return {.columns = {}, .groups = boundaries_, .group_columns = {0}}; }

  /// The positions of the rows that are kept.
  std::vector<uint32_t> Offer(const std::vector<Row>& rows) {
    std::vector<uint32_t> kept(rows.size());
    Read(boundaries_->limit(), rows, batch_);
    kept.resize(boundaries_->Offer(batch_, RowSet::Run(0, rows.size()), kept.data()));
    return kept;
  }

  /// Offers `key` in each group from `first` to `last`.
  void OfferToEach(int first, int last, int key) {
    std::vector<Row> rows;
    for (int group = first; group <= last; ++group) {
      rows.push_back(RowOf(group, key));
    }
    Offer(rows);
  }

  bool Selects(const Row& row, bool or_equal) {
    uint32_t position = 0;
    Read(boundaries_->limit(), {&row, 1}, batch_);
    return boundaries_->Select(batch_, RowSet::Run(0, 1), or_equal, &position) == 1;
  }

 private:
  std::shared_ptr<GroupBoundaries> boundaries_;
  GroupedKeys batch_;
};

TEST_CASE("A row that only ties with its group's boundary is dropped, and changes nothing") {
  LeastOfGroups least;
  CHECK(least.Offer({RowOf(0, 5), RowOf(0, 5)}) == std::vector<uint32_t>{0});
  const uint64_t version = least.boundaries().version();
  CHECK(least.Offer({RowOf(0, 5)}).empty());
  CHECK(least.boundaries().version() == version);
  CHECK(!least.boundaries().has_displaced());
  CHECK(!least.Selects(RowOf(0, 5), /*or_equal=*/false));
  CHECK(least.Selects(RowOf(0, 4), /*or_equal=*/false));
}

TEST_CASE("A group counts as full once, when it has its rows") {
  LeastOfGroups least(2);
  least.OfferToEach(0, 0, 9);
  CHECK(least.boundaries().full_groups() == 0);
  for (const int key : {8, 7}) {
    least.OfferToEach(0, 0, key);
    CHECK(least.boundaries().full_groups() == 1);
  }
}

TEST_CASE("A group takes more memory only when it has no room for a key") {
  LeastOfGroups least(1, /*max_bytes=*/4096);
  for (int key = 200; key > 0; --key) {
    least.OfferToEach(0, 0, key);
  }
  CHECK(!least.Selects(RowOf(0, 2), /*or_equal=*/true));
}

TEST_CASE("Groups of one row leave the memory to those that need it") {
  LeastOfGroups least(8, /*max_bytes=*/4096);
  least.OfferToEach(1, 20, 5);
  least.Offer(std::vector(7, RowOf(20, 5)));
  CHECK(least.boundaries().full_groups() == 1);
}

TEST_CASE("Groups fill their memory to the last byte") {
  const auto groups_in = [](size_t max_bytes) {
    LeastOfGroups least(1, max_bytes);
    least.OfferToEach(0, 199, 5);
    return least.boundaries().full_groups();
  };
  // The first 256 slots take a word each and serve 128 groups. A record has six words, and none starts at word 0.
  constexpr size_t kOneGroup = (256 + 1 + 6) * sizeof(uint64_t);
  CHECK(groups_in(kOneGroup) == 1);
  CHECK(groups_in(kOneGroup - 1) == 0);
  constexpr size_t kTwiceTheSlots = (512 + 1024) * sizeof(uint64_t);
  CHECK(groups_in(kTwiceTheSlots) > 128);
  CHECK(groups_in(kTwiceTheSlots - 1) == 128);
}

/// A scan whose one column has the groups.
struct GroupedScan {
  explicit GroupedScan(std::string file = "") : world(std::move(file)) {}

  static ScanRequest Request() {
    ScanRequest request;
    request.columns.push_back({.name = "bigint_col", .type = {.id = TypeId::kInt64}});
    return request;
  }

  /// For a zone with the groups from `first` to `last`. Empty if there is none.
  Key BoundaryFor(int first, int last) {
    const auto boundary = boundaries.FindByBounds({{ColumnBounds::Between(Int128{first}, Int128{last})}});
    return boundary ? boundary->key : Key();
  }

  World world;
  ScanContext context{Request(), world.environment()};
  LeastOfGroups least;
  ZoneBoundaries boundaries{context, least.ordering()};
};

TEST_CASE("A zone's cutoff is the worst among its groups, if all of them are full") {
  GroupedScan scan;
  scan.least.Offer({RowOf(1, 8), RowOf(2, 5), RowOf(3, 7), RowOf(9, 1)});
  CHECK(scan.BoundaryFor(1, 2) == KeyOf(8));
  CHECK(scan.BoundaryFor(2, 3) == KeyOf(7));
  CHECK(scan.BoundaryFor(2, 4).empty());
  scan.least.Offer({RowOf(3, 6)});
  CHECK(scan.BoundaryFor(2, 3) == KeyOf(6));
}

TEST_CASE("A zone may have a whole batch of groups") {
  GroupedScan scan;
  scan.least.OfferToEach(1, kBatchRows, 5);
  CHECK(scan.BoundaryFor(1, kBatchRows) == KeyOf(5));
}

TEST_CASE("After a long search, a zone makes do with the cutoff of one that holds it") {
  GroupedScan scan;
  scan.least.OfferToEach(0, 299, 5);
  CHECK(scan.BoundaryFor(0, 9) == KeyOf(5));
  CHECK(scan.BoundaryFor(10, 299) == KeyOf(5));
  scan.least.OfferToEach(0, 299, 4);
  CHECK(scan.BoundaryFor(2, 3) == KeyOf(5));
  CHECK(scan.BoundaryFor(9, 10).empty());
}

TEST_CASE("Long searches grow rarer until one has skipped a zone") {
  GroupedScan scan;
  const auto calls_to_find = [&](int key) {
    scan.least.OfferToEach(1, 256, key);
    int calls = 1;
    while (calls < 100 && scan.BoundaryFor(1, 256) != KeyOf(key)) {
      ++calls;
    }
    return calls;
  };
  scan.least.OfferToEach(1, 1, 9);
  CHECK(scan.BoundaryFor(1, 256).empty());  // With too few full groups, this is no search.
  CHECK(calls_to_find(8) == 1);
  CHECK(calls_to_find(7) == 2);
  CHECK(calls_to_find(6) == 3);
  ++scan.context.counters.By(Rule::kGroupBoundary).pages;
  CHECK(calls_to_find(5) == 5);
  CHECK(calls_to_find(4) == 2);
}

TEST_CASE("A zone with many groups, and nearly all of the table's, gets the table's cutoff") {
  const auto boundary_for = [](int in_zone, int in_table) {
    GroupedScan scan;
    CHECK(scan.BoundaryFor(1, in_table).empty());
    scan.least.OfferToEach(1, in_table, 9);
    scan.least.OfferToEach(1, in_zone, 5);
    return scan.BoundaryFor(1, in_zone);
  };
  CHECK(boundary_for(257, 280) == KeyOf(9));
  CHECK(boundary_for(256, 280) == KeyOf(5));
  CHECK(boundary_for(257, 400) == KeyOf(5));
}

TEST_CASE("A row group with no bounds has its groups from its dictionary") {
  for (const auto& path : SharedFiles("parquet-testing/data")) {
    if (path.filename() != "alltypes_plain.parquet") {
      continue;
    }
    GroupedScan scan(ContentsOf(path));
    RowGroupReader reader({.file = std::make_shared<ScanFile>(scan.context, 0), .satisfied = {}});
    scan.least.Offer({RowOf(0, 5), {.group = {Cell()}, .key = KeyOf(6)}});  // With no statistics, NULL may be one.
    CHECK(scan.boundaries.FindByDictionaries(reader) == nullptr);
    scan.least.Offer({RowOf(10, 7)});
    const auto boundary = scan.boundaries.FindByDictionaries(reader);
    REQUIRE(boundary != nullptr);
    CHECK(boundary->key == KeyOf(7));
  }
}

TEST_CASE("A limit that only feeds a scan goes on for as long as the scan skips") {
  GroupThrottle throttle(1, 32'000'000, /*only_feeds_scan=*/true);
  CHECK(throttle.Admits(1'000'000));
  CHECK(!throttle.Admits(1));
  throttle.NoteSpared(10);
  CHECK(throttle.Admits(10));
}

TEST_CASE("A limit that drops little rests, and is tried again") {
  GroupThrottle throttle(1, 1'000'000, /*only_feeds_scan=*/false);
  throttle.NoteSeen(10'000, 10'000, 10'000);
  throttle.Review(0);
  CHECK(!throttle.Admits(320'000));
  CHECK(throttle.Admits(1));
}

}  // namespace
}  // namespace winnow::test
