#include <common/xxhash.h>

#include <catch.hpp>
#include <stdexcept>

#include "filter/runtime/runtime_filter_builder.hpp"
#include "filter/runtime/runtime_probe.hpp"
#include "support.hpp"

namespace winnow::test {
namespace {

using Columns = std::vector<std::vector<Cell>>;
using Types = std::vector<ColumnType>;

const ColumnType kBigint{.id = TypeId::kInt64};
const ColumnType kText{.id = TypeId::kText};

/// Calls `visit(batches)` for each batch of the rows.
template <class Visit>
void ForEachBatch(const Types& types, const Columns& rows, const Visit& visit) {
  std::vector<ColumnBatch> batches(types.size());
  for (size_t first = 0; first < rows[0].size(); first += kBatchRows) {
    for (size_t i = 0; i < types.size(); ++i) {
      WriteCells(StorageOf(types[i]), std::span(rows[i]).subspan(first, std::min(kBatchRows, rows[0].size() - first)),
                 batches[i]);
    }
    visit(batches);
  }
}

RuntimeFilterBuilder Collect(const Types& types, const Columns& keys, const RuntimeFilterOptions& options = {},
                             KeyMatch match = KeyMatch::kEqual) {
  std::vector<RuntimeFilter::Column> columns(types.size());
  std::ranges::transform(types, columns.begin(),
                         [&](const auto& type) { return RuntimeFilter::Column{.type = type, .match = match}; });
  RuntimeFilterBuilder builder(columns, options);
  ForEachBatch(types, keys, [&](const auto& batches) { builder.Add(batches); });
  return builder;
}

/// How many of the rows pass. A single column is tested both as rows are and as a dictionary's entries are.
size_t Passing(const RuntimeFilter& filter, const Types& types, const Columns& rows) {
  const RuntimeProbe probe(std::make_shared<RuntimeFilter>(filter), types);
  size_t passing = 0;
  ForEachBatch(types, rows, [&](const std::vector<ColumnBatch>& batches) {
    PositionBatch kept;
    const size_t count = probe.Select(batches, RowSet::Run(0, batches[0].size()), kept.data());
    passing += count;
    if (types.size() == 1 && !batches[0].has_nulls()) {
      BatchMask by_value{};
      BatchMask by_row{};
      probe.Mark(batches[0].values(), batches[0].size(), by_value.data());
      std::for_each_n(kept.begin(), count, [&](uint32_t row) { OrBit(by_row.data(), row, true); });
      REQUIRE(by_value == by_row);
    }
  });
  return passing;
}

bool AreWithinRanges(const RuntimeFilter& filter, const Columns& keys) {
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!std::ranges::all_of(keys[i],
                             [&](const Cell& key) { return !key || filter.columns[i].ranges.Contains(*key); })) {
      return false;
    }
  }
  return true;
}

/// Every second value of a type from the `first`, so that keys and others lie among each other.
std::vector<Cell> Alternate(const ColumnType& type, size_t first, size_t most) {
  const Storage storage = StorageOf(type);
  const size_t width = WidthOf(storage);
  size_t count = width > 2 ? most : std::min(most, size_t{1} << (8 * width - 1));
  count = type.id == TypeId::kBoolean ? 1 : count;
  const bool is_unsigned = storage >= Storage::kUInt8 && storage <= Storage::kUInt64;
  std::vector<Cell> values(count);
  for (size_t i = 0; i < count; ++i) {
    const Int128 number = Int128{2 * i + first} - (is_unsigned ? 0 : count);
    if (storage == Storage::kString) {
      values[i] = std::string(i % 20, 'x') + std::to_string(2 * i + first);
    } else if (type.is_float()) {
      values[i] = Int128{FloatKey(static_cast<double>(number) / 4)};
    } else {
      values[i] = number * (width == sizeof(Int128) ? Int128{1} << 60 : 1);
    }
  }
  return values;
}

Types AllTypes() {
  Types types;
  for (auto id = static_cast<uint8_t>(TypeId::kBoolean); id <= static_cast<uint8_t>(TypeId::kBinary); ++id) {
    if (const ColumnType type{.id = static_cast<TypeId>(id), .precision = 4}; type.is_ordered()) {
      types.push_back(type);
    }
  }
  for (const int precision : {9, 18, 38}) {
    types.push_back({.id = TypeId::kDecimal, .precision = precision, .scale = 2});
  }
  return types;
}

TEST_CASE("No key of any type is dropped, and other keys pass at the rate asked for") {
  Random random(18);
  for (const ColumnType& type : AllTypes()) {
    for (const size_t most : {3, 3000, 17'000}) {
      const Columns keys = {Alternate(type, 0, most)};
      const auto rate = random.Pick<double>({0.005, 0.01, 0.1});
      const RuntimeFilter filter =
          RuntimeFilter::FromBytes(Collect({type}, keys, {.false_positive_rate = rate}).Finish().ToBytes());
      const size_t count = keys[0].size();
      CAPTURE(type.id, type.precision, count, rate, filter.kind());
      REQUIRE(
          filter.kind() ==
          std::array{"range", "set", "bloom"}[static_cast<size_t>(count > 3) + static_cast<size_t>(count > 16'384)]);
      REQUIRE(Passing(filter, {type}, keys) == count);
      REQUIRE(AreWithinRanges(filter, keys));
      const double passed =
          static_cast<double>(Passing(filter, {type}, {Alternate(type, 1, most)})) / static_cast<double>(count);
      REQUIRE((filter.kind() == "bloom" ? passed > rate / 2 && passed < 2 * rate : passed == 0));
    }
  }
}

TEST_CASE("A key of several columns passes only as a whole") {
  const Types types = {kBigint, kText, kBigint};
  for (const size_t count : {500, 20'000}) {
    Columns keys = {Alternate(kBigint, 0, count), Alternate(kText, 0, count), Alternate(kBigint, 1, count)};
    const RuntimeFilter filter = Collect(types, keys).Finish();
    CHECK(Passing(filter, types, keys) == count);
    CHECK(AreWithinRanges(filter, keys));
    std::swap(keys[0], keys[2]);
    CHECK(Passing(filter, types, keys) < count / 50);
  }
}

TEST_CASE("The two zeros are one key, and so are NaNs of any payload") {
  const ColumnType real{.id = TypeId::kDouble};
  for (const size_t others : {0, 100, 20'000}) {
    Columns keys = {Alternate(real, 1, others)};
    keys[0].insert(keys[0].end(), {Int128{0}, Int128{kNanKey}});
    const auto filter = std::make_shared<RuntimeFilter>(Collect({real}, keys).Finish());
    const std::array<uint64_t, 4> doubles = {0x8000'0000'0000'0000, 0x7FF8'0000'0000'0000, 0xFFF0'0000'0000'0123, 0};
    const std::array<uint32_t, 4> floats = {0x8000'0000, 0x7FC0'0000, 0xFF80'0123, 0};
    std::array<uint64_t, 2> masks{};
    RuntimeProbe(filter, Types{real}).Mark(reinterpret_cast<const uint8_t*>(doubles.data()), 4, &masks[0]);
    RuntimeProbe(filter, Types{{.id = TypeId::kFloat}})
        .Mark(reinterpret_cast<const uint8_t*>(floats.data()), 4, &masks[1]);
    CHECK(masks == std::array<uint64_t, 2>{15, 15});
  }
}

TEST_CASE("NULL matches only under IS NOT DISTINCT FROM, and only if it is a key") {
  const Cell one = Int128{1};
  const Types pair = {kBigint, kBigint};
  for (const size_t others : {0, 100}) {
    Columns keys = {Alternate(kBigint, 0, others)};
    keys[0].push_back(one);
    CHECK(Passing(Collect({kBigint}, keys, {}, KeyMatch::kNotDistinct).Finish(), {kBigint}, {{Cell(), one}}) == 1);
    keys[0].emplace_back();
    CHECK(Passing(Collect({kBigint}, keys).Finish(), {kBigint}, {{Cell(), one}}) == 1);
    CHECK(Passing(Collect({kBigint}, keys, {}, KeyMatch::kNotDistinct).Finish(), {kBigint}, {{Cell(), one}}) == 2);
  }
  const Columns halves = {{one, Cell()}, {Cell(), one}};
  CHECK(Passing(Collect(pair, halves).Finish(), pair, {{one, one}, {Cell(), one}}) == 0);
  CHECK(Passing(Collect(pair, halves, {}, KeyMatch::kNotDistinct).Finish(), pair,
                {{one, one, Cell()}, {Cell(), one, Cell()}}) == 1);
}

TEST_CASE("Keys that repeat are all counted, and lie within the ranges") {
  for (const ColumnType& type : AllTypes()) {
    const std::vector<Cell> values = Alternate(type, 0, 6000);
    Columns keys(1);
    for (size_t i = 0; i < 12'000; ++i) {
      keys[0].push_back(i % 9 == 0 ? Cell() : values[(i / 3 + i % 3 * 500) % values.size()]);
    }
    const RuntimeFilter filter = Collect({type}, keys).Finish();
    CHECK(std::cmp_equal(filter.keys, std::ranges::count_if(keys[0], &Cell::has_value)));
    CHECK(AreWithinRanges(filter, keys));
    CHECK(Passing(filter, {type}, keys) == filter.keys);
  }
}

TEST_CASE("An inequality keeps one bound") {
  const Columns keys = {{Int128{3}, Cell(), Int128{7}}};
  const Columns probed = {{Int128{-99}, Int128{2}, Int128{3}, Int128{7}, Int128{8}, Cell()}};
  CHECK(Passing(Collect({kBigint}, keys, {}, KeyMatch::kAtMost).Finish(), {kBigint}, probed) == 4);
  CHECK(Passing(Collect({kBigint}, keys, {}, KeyMatch::kAtLeast).Finish(), {kBigint}, probed) == 3);
}

TEST_CASE("Columns of another type are refused, unless they hold the same numbers") {
  const auto filter_of = [](const ColumnType& type) {
    return std::make_shared<RuntimeFilter>(Collect({type}, {Alternate(type, 0, 50)}).Finish());
  };
  const ColumnType small{.id = TypeId::kInt16};
  CHECK(Passing(*filter_of(kBigint), {small}, {Alternate(kBigint, 0, 50)}) == 50);
  for (const Types& other :
       {Types{kText}, Types{{.id = TypeId::kDouble}}, Types{{.id = TypeId::kTimestamp}}, Types{kBigint, kBigint}}) {
    CHECK_THROWS_AS(RuntimeProbe(filter_of(kBigint), other), std::invalid_argument);
  }
  const ColumnType cents{.id = TypeId::kDecimal, .precision = 9, .scale = 2};
  CHECK_THROWS_AS(RuntimeProbe(filter_of(cents), Types{{.id = TypeId::kDecimal, .precision = 9}}),
                  std::invalid_argument);
  CHECK_THROWS_AS(RuntimeFilter::Merge(*filter_of(kBigint), *filter_of(kText)), std::invalid_argument);
}

TEST_CASE("Past its memory a filter gives way to a coarser kind") {
  const Columns keys = {Alternate(kBigint, 0, 16'000)};
  for (const auto& [bytes, kind] :
       {std::pair{1'000'000, "set"}, {100'000, "bloom"}, {16'000, "bloom"}, {1'000, "range"}}) {
    const RuntimeFilter filter = Collect({kBigint}, keys, {.max_bytes = static_cast<size_t>(bytes)}).Finish();
    CHECK(filter.kind() == kind);
    CHECK(std::cmp_less_equal(filter.memory_used(), bytes));
    CHECK(Passing(filter, {kBigint}, keys) == keys[0].size());
  }
}

TEST_CASE("The ranges of a large set leave out its widest gaps") {
  Random random(19);
  Columns keys(2);
  for (size_t i = 0; i < 30'000; ++i) {
    const size_t number = random.Below(50) * 1'000'000'000 + random.Below(1'000'000);
    keys[0].emplace_back(Int128{number});
    keys[1].emplace_back("a long shared prefix " + std::to_string(100'000'000'000 + number) +
                         std::string(i % 100, '.'));
  }
  const RuntimeFilter filter = Collect({kBigint, kText}, keys).Finish();
  CHECK(AreWithinRanges(filter, keys));
  CHECK(filter.columns[0].ranges.flips().size() <= 2048);
  CHECK(filter.columns[0].ranges.Covers(Int128{7'002'000'000}, Int128{7'999'000'000}) == Verdict::kNone);
  CHECK(filter.columns[1].ranges.Covers("a long shared prefix 1071", "a long shared prefix 1079") == Verdict::kNone);
}

TEST_CASE("Ranges hold numbers of any spread, and no others where they claim to be exact") {
  constexpr auto kLargest = static_cast<Int128>(~UInt128{0} >> 1);
  Random random(21);
  int exact = 0;
  for (int round = 0; round < 200; ++round) {
    NumberRanges ranges(1024);
    std::vector<Scalar> values;
    const auto bits = random.Pick<size_t>({7, 12, 20, 64, 128});
    for (auto left = random.Pick<size_t>({5, 300, 3000}); left > 0; --left) {
      const auto any = static_cast<Int128>((UInt128{random.Bits()} << 64) | random.Bits());
      const Int128 first = random.OneIn(200) ? random.Pick<Int128>({kLargest, -kLargest - 1}) : any >> (128 - bits);
      for (Int128 step = 0, steps = random.OneIn(100) ? 70 : 1; step < steps && first <= kLargest - step; ++step) {
        ranges.Add(first + step);
        values.emplace_back(first + step);
      }
    }
    const ValueSet found = ranges.Drain().Finish();
    REQUIRE(std::ranges::all_of(values, [&](const Scalar& value) { return found.Contains(value); }));
    REQUIRE((!ranges.Drain().is_exact() || found.flips() == ValueSet::Of(values).flips()));
    exact += static_cast<int>(ranges.Drain().is_exact());
  }
  CHECK(exact > 100);
}

TEST_CASE("Partial filters of any kinds merge into one that passes all their keys") {
  const std::vector<size_t> counts = {0, 2, 900, 17'000, 40'000};
  for (const size_t first : counts) {
    for (const size_t second : counts) {
      const Columns a = {Alternate(kBigint, 0, first)};
      const Columns b = {Alternate(kBigint, 1, second)};
      const RuntimeFilterOptions options{.max_bytes = second == counts.back() ? size_t{200'000} : size_t{1} << 20};
      RuntimeFilterBuilder threads = Collect({kBigint}, a, options);
      threads.Add(Collect({kBigint}, b, options));
      const RuntimeFilter workers =
          RuntimeFilter::Merge(Collect({kBigint}, a).Finish(), Collect({kBigint}, b).Finish());
      CAPTURE(first, second);
      for (const RuntimeFilter& merged : {std::move(threads).Finish(), workers}) {
        REQUIRE(Passing(merged, {kBigint}, a) + Passing(merged, {kBigint}, b) == first + second);
        REQUIRE((AreWithinRanges(merged, a) && AreWithinRanges(merged, b)));
      }
    }
  }
}

TEST_CASE("A filter that is merged from many parts stays selective") {
  const std::vector<size_t> counts = {1, 30'000, 90'000, 20'000, 50'000, 50'000, 50'000, 50'000};
  RuntimeFilter merged = Collect({kBigint}, {Alternate(kBigint, 0, 0)}).Finish();
  Int128 key = 0;
  for (const size_t count : counts) {
    Columns keys(1);
    std::generate_n(std::back_inserter(keys[0]), count, [&] { return Cell(key += 2); });
    merged = RuntimeFilter::Merge(merged, Collect({kBigint}, keys, {.parts = counts.size()}).Finish());
  }
  CHECK(Passing(merged, {kBigint}, {Alternate(kBigint, 1, 100'000)}) < 2'000);
}

std::string Hex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    text += {"0123456789abcdef"[(byte >> 4) & 15], "0123456789abcdef"[byte & 15]};
  }
  return text;
}

RuntimeFilter SampleFilter() {
  return Collect({{.id = TypeId::kInt32}, kText}, {{Int128{-1}, Cell()}, {"é", "é"}}, {}, KeyMatch::kNotDistinct)
      .Finish();
}

TEST_CASE("The wire format of version 1 stays as it is") {
  CHECK(Hex(SampleFilter().ToBytes()) ==
        "574e52460100020000000000000002000000"  // The magic, the version, two keys and two columns.
        "03000001010002000000ffffffffffffffffffffffffffffffff00000000000000000000000000000000"  // NULL, and -1 up to 0.
        "1400000100000200000002000000c3a903000000c3a900"                                        // "é" up to "é\0".
        "01020000007ced162ce61c985fc99085b480c3f5c3"                                            // A set of two hashes.
        "dbad275189495f2c");
  RuntimeFilter large = Collect({kBigint}, {Alternate(kBigint, 0, 17'000)}).Finish();
  large.columns[0].ranges = {};  // Which ranges are joined is no part of the format.
  const std::string bloom = large.ToBytes();
  CHECK(Hex(bloom.substr(bloom.size() - 8)) == "f7c82e88635fe795");  // Its checksum.
}

TEST_CASE("Bytes that are no runtime filter are refused, and say why") {
  const std::string good = SampleFilter().ToBytes();
  CHECK(RuntimeFilter::FromBytes(good).ToBytes() == good);
  for (size_t at = 0; at < good.size(); ++at) {
    std::string bad = good;
    bad[at] ^= 2;
    CHECK_THROWS_WITH(
        RuntimeFilter::FromBytes(bad),
        Catch::Contains(std::array{"magic", "magic", "version", "checksum"}[std::min<size_t>(at / 2, 3)]));
    CHECK_THROWS_AS(RuntimeFilter::FromBytes(good.substr(0, at)), FormatError);
  }
}

TEST_CASE("Damage under a matching checksum gives a filter or an error") {
  Random random(20);
  int refused = 0;
  for (int round = 0; round < 2'000; ++round) {
    std::string bytes = SampleFilter().ToBytes();
    const size_t end = bytes.size() - sizeof(uint64_t);
    bytes[random.Below(end)] = static_cast<char>(random.Bits());
    Store<uint64_t>(XXH64(bytes.data(), end, 0), reinterpret_cast<uint8_t*>(&bytes[end]));
    try {
      const std::string again = RuntimeFilter::FromBytes(bytes).ToBytes();
      REQUIRE(again == bytes);
    } catch (const FormatError&) {
      ++refused;
    }
  }
  CHECK(refused > 500);
}

}  // namespace
}  // namespace winnow::test
