// The limits, and what fuzzing has found: small inputs that claim much time or memory, or break a parser's promise.

#include <catch.hpp>

#include "encoding/avro.hpp"
#include "formats/paimon/metadata/manifest.hpp"
#include "memory_scan.hpp"
#include "parquet/metadata/page_layout.hpp"
#include "support.hpp"

namespace winnow::test {
namespace {

using namespace std::string_literals;

std::string Varint(uint64_t number) {
  return number < 0x80 ? std::string(1, static_cast<char>(number))
                       : static_cast<char>(number | 0x80) + Varint(number >> 7);
}

std::string Repeated(const std::string& part, size_t times) {
  std::string whole;
  for (size_t i = 0; i < times; ++i) {
    whole += part;
  }
  return whole;
}

/// A footer with no row groups.
void ParseSchema(size_t count, const std::string& elements) {
  parquet::SchemaPool schemas;
  const parquet::Footer footer("\x29\xFC" + Varint(count) + elements + "\x29\x0C\0"s, schemas);
}

/// A file of one block.
void ParseAvro(const std::string& schema, const std::string& codec, uint64_t records, const std::string& block) {
  const auto sized = [](const std::string& text) { return Varint(2 * text.size()) + text; };
  const std::string sync(16, 's');
  ReadAvro("Obj\x01\x04" + sized("avro.schema") + sized(schema) + sized("avro.codec") + sized(codec) + '\0' + sync +
               Varint(2 * records) + sized(block) + sync,
           [](const AvroValue& /*record*/) {});
}

TEST_CASE("A schema has limits to its depth and its size") {
  const std::string group = "\x35\x00\x18\x01g\x15\x02\0"s;
  const std::string leaf = "\x15\x02\x25\x00\x18\x01x\0"s;
  CHECK_NOTHROW(ParseSchema(201, Repeated(group, 200) + leaf));
  CHECK_THROWS_AS(ParseSchema(202, Repeated(group, 201) + leaf), Unsupported);
  constexpr size_t kElements = (size_t{1} << 20) + 1;
  CHECK_THROWS_WITH(ParseSchema(kElements, std::string(kElements, '\0')), Catch::Contains("over 2^20 elements"));
}

TEST_CASE("A page has limits to its values and its size") {
  const auto read = [](uint64_t bytes, uint64_t values) {
    return parquet::PageHeader::Read("\x15\x00\x15"s + Varint(2 * bytes) + "\x15\x02\x2C\x15" + Varint(2 * values) +
                                     "\0\0"s);
  };
  CHECK(read((1U << 31) - 1, 1U << 28).value_count == 1U << 28);
  CHECK_THROWS_WITH(read(1, (1U << 28) + 1), Catch::Contains("over 2^28 values"));
  CHECK_THROWS_AS(read(1U << 31, 1), FormatError);
}

TEST_CASE("A page header that never ends is not read to the end of its file") {
  std::string bytes = "\xF8" + Varint(uint64_t{1} << 27);  // A field of 128 MiB.
  bytes.resize((size_t{1} << 27) + 100);
  MemoryFile file(bytes);
  CappedAllocator allocator(size_t{100} << 20);
  const parquet::Leaf leaf{.element = {}, .type = {.id = TypeId::kInt32}};
  std::atomic<size_t> memory_used = 0;
  parquet::ColumnChunk chunk(
      {"\0", 1}, {.leaf = leaf, .rows = 0, .has_known_order = true, .writer = {}, .memory_used = memory_used});
  chunk.range = {.size = bytes.size()};
  chunk.value_count = 1;
  const parquet::ReadContext context{.file = file, .allocator = allocator};
  CHECK_THROWS_WITH(parquet::PageLayout(chunk, context).Directory(), Catch::Contains("larger than 64 MiB"));
}

TEST_CASE("An Avro block can't make many values of no bytes") {
  const std::string nulls = R"({"type": "array", "items": "null"})";
  CHECK_NOTHROW(ParseAvro(nulls, "null", 1, Varint(200) + '\0'));
  CHECK_THROWS_WITH(ParseAvro(nulls, "null", 1, Varint(2'000'000) + '\0'), Catch::Contains("too many values"));
  CHECK_THROWS_WITH(ParseAvro(nulls, "null", 9, Repeated(Varint(1000) + '\0', 9)), Catch::Contains("too many values"));
}

TEST_CASE("An Avro block that would be too large is refused") {
  // Each run of zeros takes four bytes.
  const auto zeros = [](size_t runs) {
    return "\x28\xB5\x2F\xFD\x00\x38"s + Repeated("\x02\x00\x10\x00"s, runs - 1) + "\x03\x00\x10\x00"s;
  };
  CHECK_NOTHROW(ParseAvro(R"("int")", "zstandard", 1U << 17, zeros(1)));
  CHECK_THROWS_WITH(ParseAvro(R"("int")", "zstandard", 1, zeros(2049)), Catch::Contains("larger than 256 MiB"));
  CHECK_THROWS_WITH(ParseAvro(R"("int")", "snappy", 1, Varint(1U << 27) + "crc!"), Catch::Contains("corrupt"));
}

TEST_CASE("A partition's totals don't overflow") {
  paimon::Totals totals{.rows = int64_t{1} << 62, .last_created = {}};
  CHECK_THROWS_WITH(totals.Add(paimon::Totals(totals)), Catch::Contains("more than 2^63"));
}

}  // namespace
}  // namespace winnow::test
