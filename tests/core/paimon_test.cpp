#include <bit>
#include <catch.hpp>
#include <set>

#include "encoding/avro.hpp"
#include "encoding/deflate.hpp"
#include "formats/paimon/system/partition_text.hpp"
#include "formats/roaring_vector.hpp"
#include "prune/judge.hpp"
#include "prune/sort_order.hpp"
#include "support.hpp"

namespace winnow::test {
namespace {

std::string FromHex(std::string_view hex) {
  std::string bytes;
  for (size_t at = 0; at < hex.size(); at += 2) {
    at += static_cast<size_t>(hex[at] == ' ');
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(at, 2)), nullptr, 16));
  }
  return bytes;
}

std::string BigEndian(uint32_t number) {
  const auto bytes = std::bit_cast<std::array<char, 4>>(__builtin_bswap32(number));
  return {bytes.begin(), bytes.end()};
}

/// A 32-bit deletion vector of this Roaring bitmap.
std::string Framed(const std::string& bitmap) {
  const std::string body = FromHex("5e43f2d0") + bitmap;
  return BigEndian(body.size()) + body + BigEndian(Crc32(body));
}

std::set<uint64_t> DeletedBy(std::string_view vector, uint64_t rows) {
  RowMask mask;
  const uint64_t count = MarkDeletedRows(vector, rows, mask);
  std::set<uint64_t> deleted;
  for (uint64_t row = 0; row < rows; ++row) {
    if (GetBit(mask.data(), row)) {
      deleted.insert(row);
    }
  }
  CHECK(deleted.size() == count);
  return deleted;
}

TEST_CASE("Java's deletion vectors of both widths are read") {
  for (const auto& path : SharedFiles("paimon/_dv_samples")) {
    const std::string file = ContentsOf(path);
    CHECK(DeletedBy(file.substr(1), 4) == std::set<uint64_t>{2, 3});
    CHECK(DeletedBy(file.substr(1 + 4 + file[4] + 4), 4) == std::set<uint64_t>{1});
    CHECK_THROWS_WITH(DeletedBy(file.substr(1), 3), Catch::Contains("rows that its file lacks"));
  }
}

TEST_CASE("A Roaring bitmap may hold runs and bits, past its first 65,536 rows too") {
  const std::string runs = FromHex("3b300100 01 00000200 01000000 0100 05000200 0900");
  CHECK(DeletedBy(Framed(runs), 70'000) == std::set<uint64_t>{5, 6, 7, 65'545});
  const std::string bits = FromHex("3a300000 01000000 0000ff7f 10000000") + std::string(8192, '\xAA');
  const std::set<uint64_t> odd = DeletedBy(Framed(bits), 65'536);
  CHECK(std::ranges::count_if(odd, [](uint64_t row) { return row % 2 == 1; }) == 32'768);
  CHECK(odd.size() == 32'768);
  for (size_t size = 0; size < runs.size(); ++size) {
    CHECK_THROWS_AS(DeletedBy(Framed(runs.substr(0, size)), 70'000), FormatError);
  }
}

TEST_CASE("A deletion vector that has a row twice is refused") {
  CHECK(DeletedBy(Framed(FromHex("3a300000 01000000 00000100 10000000 0500 0600")), 9) == std::set<uint64_t>{5, 6});
  CHECK_THROWS_WITH(DeletedBy(Framed(FromHex("3a300000 01000000 00000100 10000000 0500 0500")), 9),
                    Catch::Contains("a row twice"));
}

TEST_CASE("A binary row has short strings in their slot, and wide decimals behind the slots") {
  const std::string pair = FromHex("00000002 0000000000000000 4c696c7900000084 ffffffff00000000");
  CHECK(paimon::BinaryRow(pair).At(0, {.id = TypeId::kText}) == paimon::Datum("Lily"));
  CHECK(paimon::BinaryRow(pair).At(1, {.id = TypeId::kInt32}) == paimon::Datum(Int128{-1}));
  const paimon::DataType wide{.id = TypeId::kDecimal, .precision = 23, .scale = 5};
  const std::string decimal = FromHex("00000001 0000000000000000 0400000010000000 ff43a158");
  CHECK(paimon::BinaryRow(decimal).At(0, wide) == paimon::Datum(Int128{-12'345'000}));
  CHECK_THROWS_AS(paimon::BinaryRow(decimal.substr(0, decimal.size() - 1)).At(0, wide), FormatError);
}

TEST_CASE("A damaged manifest is mostly an error, and is never read out of bounds") {
  Random random(1);
  for (const auto& path : SharedFiles("paimon/pk_table_scan_and_read_dv/manifest")) {
    const std::string file = ContentsOf(path);
    const auto look = [](const AvroValue& record) { record["_VERSION"].Number(); };
    CHECK_NOTHROW(ReadAvro(file, look));
    size_t errors = 0;
    for (int throttle = 0; throttle < 100; ++throttle) {
      std::string damaged = file;
      damaged[random.Below(file.size())] = static_cast<char>(random.Bits());
      try {
        ReadAvro(damaged, look);
      } catch (const FormatError&) {
        ++errors;
      }
    }
    CHECK(errors > 30);
  }
}

struct Utc final : TimeZone {
  int64_t OffsetAt(int64_t /*instant*/) override { return 0; }
};

TEST_CASE("A partition's text, or the start of it, never rules the partition out") {
  using Form = paimon::PartitionText::Form;
  const std::vector<std::string> pieces = {
      "", " ", "a", "/", "=", ", ", "}", "null", "/k1=", "__DEFAULT_PARTITION__", "\xC3\xA9", "1"};
  Random random(2);
  Utc zone;
  size_t others_ruled_out = 0;
  for (int throttle = 0; throttle < 2000; ++throttle) {
    paimon::Schema schema;
    for (size_t key = 0, keys = 1 + random.Below(3); key < keys; ++key) {
      const auto id = random.Pick<TypeId>(
          {TypeId::kText, TypeId::kText, TypeId::kInt32, TypeId::kDate, TypeId::kTimestamp, TypeId::kDecimal});
      const paimon::DataType type{.id = id, .precision = 6, .scale = id == TypeId::kDecimal ? 2 : 0};
      schema.partition_keys.push_back({.name = "k" + std::to_string(key), .type = type});
    }
    const auto draw = [&] {
      std::vector<paimon::Datum> values(schema.partition_keys.size());
      std::ranges::transform(schema.partition_keys, values.begin(), [&](const paimon::DataField& key) {
        const paimon::Datum value = key.type.is_string() ? paimon::Datum(random.Pick(pieces) + random.Pick(pieces))
                                                         : Int128{random.Below(40'000)} - 20'000;
        return random.OneIn(5) ? paimon::Datum() : value;
      });
      return values;
    };
    const auto passes = [](const Predicate& predicate, const std::vector<paimon::Datum>& values) {
      std::vector<ColumnBounds> bounds(values.size());
      std::ranges::transform(values, bounds.begin(),
                             [](const auto& value) { return ColumnBounds::Exactly(paimon::ToCell(value)); });
      return Judge(predicate, KeyZone(bounds)) != Verdict::kNone;
    };
    const paimon::PartitionText form(schema, random.Pick<Form>({Form::kPath, Form::kBraces}), zone);
    const std::vector<paimon::Datum> values = draw();
    const std::string text = form.Of(values);
    const std::string start = text.substr(0, random.Below(text.size() + 1));
    CAPTURE(text, start);
    REQUIRE(passes(form.Matching(ValueSet::Of({text})), values));
    REQUIRE(passes(form.Matching(ValueSet::StartingWith(start)), values));
    others_ruled_out += static_cast<size_t>(!passes(form.Matching(ValueSet::Of({text})), draw()));
  }
  CHECK(others_ruled_out > 1500);
}

}  // namespace
}  // namespace winnow::test
