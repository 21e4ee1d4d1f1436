#include <catch.hpp>
#include <string>

#include "encoding/utf8.hpp"
#include "parquet/metadata/thrift.hpp"
#include "parquet/reader/codec.hpp"
#include "parquet/reader/delta.hpp"
#include "parquet/reader/encodings.hpp"
#include "parquet/reader/hybrid.hpp"
#include "support.hpp"
#include "types/row_set.hpp"

namespace winnow::test {
namespace {

using namespace std::string_view_literals;
using Catch::Contains;

template <class T>
std::vector<T> First(const uint8_t* data, size_t count) {
  std::vector<T> values(count);
  std::memcpy(values.data(), data, count * sizeof(T));
  return values;
}

TEST_CASE("Hybrid runs") {
  // Four fives, and then 0 to 7 in three bits each.
  const Bytes runs = BytesOf("\x08\x05\x03\x88\xC6\xFA"sv);
  std::vector<uint32_t> codes(13 + 15);
  parquet::DecodeHybrid(runs, 3, 12, codes.data());
  CHECK(std::vector(codes.begin(), codes.begin() + 12) == std::vector<uint32_t>{5, 5, 5, 5, 0, 1, 2, 3, 4, 5, 6, 7});
  CHECK(parquet::IsOneRun(runs, 5, 4));
  CHECK_FALSE(parquet::IsOneRun(runs, 5, 5));
  CHECK_THROWS_AS(parquet::DecodeHybrid(runs, 3, 13, codes.data()), FormatError);
  CHECK_THROWS_WITH(parquet::DecodeSmallHybrid(runs, 6, 12, Allocator::System()), Contains("out of range"));
}

TEST_CASE("Hybrid runs of single bits become a mask, wherever they end") {
  // Three ones, an empty run of each kind, 72 packed bits, 60 zeros, and 200 ones.
  const Bytes runs = BytesOf("\x06\x01\x00\x01\x01\x13\xA5\x00\xFF\x3C\x81\x7E\x12\xED\x96\x78\x00\x90\x03\x01"sv);
  constexpr size_t kAll = 335;
  const Buffer bytes = parquet::DecodeSmallHybrid(runs, 1, kAll, Allocator::System());
  for (size_t count = 1; count <= kAll; ++count) {
    std::vector<uint64_t> expected(MaskWords(count));
    for (size_t i = 0; i < count; ++i) {
      OrBit(expected.data(), i, bytes.data()[i] == 1);
    }
    const Buffer mask = parquet::DecodeHybridBits(runs, count, Allocator::System());
    REQUIRE(First<uint64_t>(mask.data(), expected.size()) == expected);
  }
  CHECK_THROWS_AS(parquet::DecodeHybridBits(runs, kAll + 1, Allocator::System()), FormatError);
  CHECK_THROWS_WITH(parquet::DecodeHybridBits(BytesOf("\x06\x02"sv), 3, Allocator::System()), Contains("out of range"));
}

TEST_CASE("Deprecated bit-packed levels start at the most significant bit") {
  Bytes bytes = BytesOf("\x05\x39\x77rest"sv);
  CHECK(First<uint8_t>(parquet::DecodeBitPackedLevels(bytes, 7, 8, Allocator::System()).data(), 8) ==
        std::vector<uint8_t>{0, 1, 2, 3, 4, 5, 6, 7});
  CHECK(bytes.view() == "rest");
}

TEST_CASE("Deltas add up from the least of their block") {
  const Bytes bytes = BytesOf("\x08\x01\x08\x0E\x03\x02\xC0\x3F"sv);
  CHECK(First<int64_t>(parquet::DecodeDeltaIntegers(bytes, 8, 8, Allocator::System()).data.data(), 8) ==
        std::vector<int64_t>{7, 5, 3, 1, 2, 3, 4, 5});
  CHECK_THROWS_AS(parquet::DecodeDeltaIntegers(bytes, 8, 9, Allocator::System()), FormatError);
}

TEST_CASE("Thrift skips what isn't asked for, and no more") {
  // {1: true, 2: [false, true], 3: {1: "ab"}, 4: map {1: 2}, 300: -3}
  parquet::ThriftReader in("\x11\x19\x21\x02\x01\x1C\x18\x02\x61\x62\x00\x1B\x01\x55\x02\x04\x05\xD8\x04\x05\x00"sv);
  int64_t last = 0;
  in.Struct([&](int id) { last = id == 300 ? in.Integer() : 0; });
  CHECK(last == -3);

  CHECK_THROWS_WITH(parquet::ThriftReader(std::string(100'000, '\x1C')).Skip(), Contains("nested too deeply"));
  CHECK_THROWS_AS(parquet::ThriftReader("\x19\xF1\xFF\xFF\xFF\xFF\xFF\xFF\x7F"sv).Skip(), Truncated);
}

TEST_CASE("UTF-8") {
  const auto is_utf8 = [](std::string_view text) {
    return IsUtf8({reinterpret_cast<const uint8_t*>(text.data()), text.size()});
  };
  for (const auto text : {""sv, "plain and longer than a word"sv, "\0"sv, "é€😀"sv, "\xF4\x8F\xBF\xBF"sv}) {
    CHECK(is_utf8(text));
  }
  for (const auto text : {"\x80"sv, "eight ok\xC3"sv, "\xC0\xAF"sv, "\xE0\x80\x80"sv, "\xED\xA0\x80"sv,
                          "\xF4\x90\x80\x80"sv, "\xE2\x82x"sv}) {
    CHECK_FALSE(is_utf8(text));
  }
}

TEST_CASE("A size that the compressed bytes can't yield is refused") {
  for (const auto codec :
       {parquet::Codec::kSnappy, parquet::Codec::kGzip, parquet::Codec::kZstd, parquet::Codec::kLz4}) {
    CHECK_THROWS_WITH(parquet::Decompress(codec, BytesOf("short"), size_t{1} << 30, Allocator::System()),
                      Contains("claims a size"));
  }
}

TEST_CASE("Random bytes in any encoding give values within their buffer, or an error") {
  using parquet::Encoding;
  using parquet::PhysicalType;
  Random random(11);
  int decoded = 0;
  for (int round = 0; round < 30'000; ++round) {
    parquet::Leaf leaf;
    leaf.physical = static_cast<PhysicalType>(random.Below(8));
    leaf.element.fixed_length = 3;
    const size_t count = 1 + random.Below(12);
    // A sound start for the delta encodings, or few would get past it.
    std::string bytes = random.OneIn(2) ? std::string("\x08\x01") + static_cast<char>(count) : "";
    for (size_t i = random.Below(60); i > 0; --i) {
      bytes += static_cast<char>(random.Below(random.OneIn(6) ? 256 : 3));
    }
    try {
      const auto values =
          DecodeValues(leaf, static_cast<Encoding>(random.Below(10)), BytesOf(bytes), count, Allocator::System());
      const auto last = values.At(count - 1);
      CAPTURE(round);
      REQUIRE(last.data() + last.size() <= values.data.data() + values.data.size());
      ++decoded;
    } catch (const FormatError&) {
      continue;
    }
  }
  CHECK(decoded > 1'000);
}

}  // namespace
}  // namespace winnow::test
