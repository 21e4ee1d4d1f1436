#include "parquet/metadata/writers.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <limits>

namespace winnow::parquet {
namespace {

using Release = std::array<int, 3>;

/// A file that gives no version counts as the first release, and so has each fault that has no known start.
constexpr Release kFirst{};
constexpr Release kUnmended{std::numeric_limits<int>::max()};

/// What a footer tells of the columns that a finding is about.
enum class Columns : uint8_t {
  kAll,
  kBooleans,
  kFloats,
  kWideUnsigned,
  kDecimals,
  kDecimalBytes,
  kVaryingDecimals,
  kBytes,
  kRawBytes,  ///< Those that are not text.
  kDictionaries,
  kDictionaryBytes,
  kPlainBytes,
  kRequiredTimes,
};

enum class Finding : uint8_t {
  kRight,        ///< In all that no other line of the release finds fault with.
  kLooseBounds,  ///< They hold all the values, but may be no row's. So they are doubtful.
  kFalseBounds,
  kFalseChunkBounds,  ///< Those of its pages are right.
  kFalseNullCounts,
  kFalsePageHeaders,
  kFalsePageIndex,
  kFalseBloomFilter,
};

struct WriterFinding {
  std::string_view writer;
  Release from;
  Release before;
  Columns columns;
  Finding finding;
};

// "Ran" names the releases whose files were audited, statistic by statistic, with `make test-writers ARGS=--audit`.
// A release that is later than any that ran has earned no trust yet.
// NOLINTBEGIN(modernize-use-designated-initializers): a table
// clang-format off
constexpr auto kFindings = std::to_array<WriterFinding>({
    // Ran pyarrow 2 and 3, which like many before them say 1.5.1. Decimals' bytes were compared wrongly.
    {"parquet-cpp", kFirst, kUnmended, Columns::kDecimals, Finding::kFalseBounds},
    // A categorical column's NULL count is 0 (ARROW-12513). Ran 2 to 5.
    {"parquet-cpp", kFirst, kUnmended, Columns::kDictionaryBytes, Finding::kFalseNullCounts},
    {"parquet-cpp-arrow", kFirst, {6}, Columns::kDictionaryBytes, Finding::kFalseNullCounts},
    // A categorical column has the bounds of its first batch (apache/arrow#15042). Ran 6 to 10.
    {"parquet-cpp-arrow", {6}, {11}, Columns::kDictionaryBytes, Finding::kFalseBounds},
    // Its page headers have another batch's bounds and counts (apache/arrow#34106). Ran 11.
    {"parquet-cpp-arrow", kFirst, {12}, Columns::kDictionaryBytes, Finding::kFalsePageHeaders},
    // Ran 4 to 13, 17, 21 and 27.
    {"parquet-cpp-arrow", {4}, {28}, Columns::kAll, Finding::kRight},

    // A page that starts with NaN is left out of the bounds. Ran 1.8.3.
    {"parquet-mr", kFirst, {1, 10}, Columns::kFloats, Finding::kFalseBounds},
    // Ran 1.8.3, 1.10.1, 1.11.1, 1.13.1, 1.15.2 and 1.18.2.
    {"parquet-mr", {1, 8}, {1, 19}, Columns::kAll, Finding::kRight},
    // Values after a fall back from the dictionary are missing (trinodb/trino#23604).
    {"parquet-mr-trino", kFirst, {460}, Columns::kAll, Finding::kFalseBloomFilter},

    // Polars gives no version before 2.0. Ran twenty releases from 0.20 to 1.44, and 2.0 to 2.2.
    // A NULL counts as false (pola-rs/polars#26667).
    {"Polars", kFirst, {2}, Columns::kBooleans, Finding::kFalseBounds},
    // A page with a NaN is left out of the chunk's bounds, and its index calls it all NULL.
    {"Polars", kFirst, {2, 1}, Columns::kFloats, Finding::kFalseBounds},
    {"Polars", kFirst, {2, 1}, Columns::kFloats, Finding::kFalsePageIndex},
    // They are compared as signed (pola-rs/polars#16766).
    {"Polars", kFirst, {2, 1}, Columns::kWideUnsigned, Finding::kFalseBounds},
    // Pages' bounds are merged as unsigned bytes (pola-rs/polars#29347).
    {"Polars", kFirst, {2}, Columns::kDecimalBytes, Finding::kFalseChunkBounds},
    // Of two pages' bounds where one is a prefix of the other, the first wins (pola-rs/polars#25886).
    {"Polars", kFirst, {2}, Columns::kPlainBytes, Finding::kFalseChunkBounds},
    // Each page has the whole chunk's NULL count, and the chunk their sum (pola-rs/polars#29321).
    {"Polars", kFirst, {2}, Columns::kDictionaries, Finding::kFalseNullCounts},
    {"Polars", {2}, {2, 3}, Columns::kAll, Finding::kRight},

    // The NULL counts of row groups are added up. Ran 0.8.1, which has the name of all releases up to 1.0.
    {"DuckDB", kFirst, {1, 1}, Columns::kAll, Finding::kFalseNullCounts},
    // An ENUM has the bounds of its whole type, from 1.3 marked as exact. Ran 1.1 to 1.5.2.
    {"DuckDB", kFirst, {1, 5, 4}, Columns::kDictionaryBytes, Finding::kLooseBounds},
    // Ran 1.1.3, 1.2.2, 1.3.2, 1.4.5, 1.5.2, 1.5.4, 1.5.6 and 2.0.
    {"DuckDB", {1, 1}, {2, 1}, Columns::kAll, Finding::kRight},

    // A categorical column's bounds go by the order of its categories. Ran 2024.11 and 2026.11.
    {"fastparquet-python", kFirst, kUnmended, Columns::kDictionaries, Finding::kFalseBounds},
    // With `has_nulls=False`, NaT is stored as a value and left out of the bounds.
    {"fastparquet-python", kFirst, kUnmended, Columns::kRequiredTimes, Finding::kFalseBounds},
    // Ran 0.8.3, 2024.11 and 2026.11.
    {"fastparquet-python", {0, 8, 3}, {2026, 12}, Columns::kAll, Finding::kRight},

    // Both were compared in the wrong order (apache/arrow-rs#1621).
    {"parquet-rs", kFirst, {15}, Columns::kWideUnsigned, Finding::kFalseBounds},
    {"parquet-rs", kFirst, {15}, Columns::kDecimalBytes, Finding::kFalseBounds},
    // Decimals of varying length still are (apache/arrow-rs#10860).
    {"parquet-rs", kFirst, kUnmended, Columns::kVaryingDecimals, Finding::kFalseBounds},
    // Ran DataFusion 38, 46 and 55, which write with these releases of parquet-rs.
    {"parquet-rs", {51}, {61}, Columns::kAll, Finding::kRight},
    {"datafusion", {38}, {56}, Columns::kAll, Finding::kRight},

    // xitongsys/parquet-go says "latest" for its version. Ran 1.6.2, in which all these are wrong.
    {"parquet-go", kFirst, {0, 0, 1}, Columns::kAll, Finding::kFalseNullCounts},
    {"parquet-go", kFirst, {0, 0, 1}, Columns::kAll, Finding::kFalsePageIndex},
    {"parquet-go", kFirst, {0, 0, 1}, Columns::kFloats, Finding::kFalseBounds},
    // Arrow's Go library has the same name. A dictionary array's filter is empty (apache/arrow-go#1164).
    {"parquet-go", {1}, {18, 8}, Columns::kDictionaries, Finding::kFalseBloomFilter},
    // NaN and negative decimals spoil the bounds, and the index cuts a maximum short. Ran 0.23 and 0.25.
    {"github.com/parquet-go/parquet-go", kFirst, {0, 34}, Columns::kFloats, Finding::kFalseBounds},
    {"github.com/parquet-go/parquet-go", kFirst, {0, 34}, Columns::kDecimalBytes, Finding::kFalseBounds},
    {"github.com/parquet-go/parquet-go", kFirst, {0, 34}, Columns::kBytes, Finding::kFalsePageIndex},
    // Ran 0.34.1.
    {"github.com/parquet-go/parquet-go", {0, 34}, {0, 35}, Columns::kAll, Finding::kRight},

    // They were compared as unsigned (ClickHouse/ClickHouse#83754).
    {"ClickHouse", kFirst, {25, 8}, Columns::kDecimals, Finding::kFalseBounds},
    // A bound of over 4,096 bytes is given as empty (ClickHouse/ClickHouse#103039).
    {"ClickHouse", kFirst, {26, 6}, Columns::kBytes, Finding::kFalsePageIndex},
    // Ran 26.11.
    {"ClickHouse", {26, 11}, {26, 12}, Columns::kAll, Finding::kRight},

    // A decimal's bounds are the bytes of a float (hyparam/hyparquet-writer#38). It gives no version.
    {"hyparquet", kFirst, kUnmended, Columns::kDecimals, Finding::kFalseBounds},
    // Bytes are compared as text, and a long maximum is cut short. Ran 0.6.1 and 0.12.3; 0.17 is right.
    {"hyparquet", kFirst, kUnmended, Columns::kBytes, Finding::kFalseBounds},
    // It gives no version either. Bytes are compared as text, and the index numbers rows wrongly. Ran 1.8.7.
    {"@dsnp/parquetjs", kFirst, kUnmended, Columns::kRawBytes, Finding::kFalseBounds},
    {"@dsnp/parquetjs", kFirst, kUnmended, Columns::kAll, Finding::kFalsePageIndex},
    // Those of 64 bits have the bounds 0 and 0 (rapidsai/cudf#15281).
    {"cudf", kFirst, {24, 4}, Columns::kDecimals, Finding::kFalseBounds},
});
// clang-format on
// NOLINTEND(modernize-use-designated-initializers)
static_assert(kFindings.size() <= 64);

/// The numbers that the text starts with, as in "v1.13.1 (build ...)".
Release ReleaseIn(std::string_view text) {
  Release release{};
  text.remove_prefix(text.starts_with('v') ? 1 : 0);
  for (int& number : release) {
    text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
    if (!text.starts_with('.')) {
      break;
    }
    text.remove_prefix(1);
  }
  return release;
}

bool IsAmong(Columns columns, const Leaf& leaf, bool has_dictionary) {
  using enum Columns;
  const bool is_decimal = leaf.element.converted == ConvertedType::kDecimal;
  const bool varies = leaf.physical == PhysicalType::kByteArray;
  // clang-format off
  switch (columns) {
    case kAll:             break;
    case kBooleans:        return leaf.physical == PhysicalType::kBoolean;
    case kFloats:          return leaf.type.is_float();
    case kWideUnsigned:    return leaf.type.id == TypeId::kUInt32 || leaf.type.id == TypeId::kUInt64;
    case kDecimals:        return is_decimal;
    case kDecimalBytes:    return is_decimal && IsByteArray(leaf.physical);
    case kVaryingDecimals: return is_decimal && varies;
    case kBytes:           return IsByteArray(leaf.physical);
    case kRawBytes:        return leaf.type.id == TypeId::kBinary;
    case kDictionaries:    return has_dictionary;
    case kDictionaryBytes: return varies && has_dictionary;
    case kPlainBytes:      return varies && !has_dictionary;
    case kRequiredTimes:   return leaf.max_definition == 0 && leaf.element.unit != TimeUnit::kNone;
  }
  // clang-format on
  return true;
}

}  // namespace

Writer::Writer(std::string_view created_by) {
  constexpr std::string_view kVersion = " version ";
  const std::string_view name = created_by.substr(0, created_by.find(' '));
  const size_t version = created_by.find(kVersion);
  const Release release =
      version == std::string_view::npos ? kFirst : ReleaseIn(created_by.substr(version + kVersion.size()));
  for (size_t i = 0; i < kFindings.size(); ++i) {
    const WriterFinding& line = kFindings.at(i);
    findings_ |= static_cast<uint64_t>(name == line.writer && release >= line.from && release < line.before) << i;
  }
}

Trust Writer::TrustIn(const Leaf& leaf, bool has_dictionary) const {
  using enum Finding;
  unsigned found = 0;
  for (uint64_t lines = findings_; lines != 0; lines &= lines - 1) {
    const WriterFinding& line = kFindings.at(std::countr_zero(lines));
    found |= static_cast<unsigned>(IsAmong(line.columns, leaf, has_dictionary)) << static_cast<int>(line.finding);
  }
  const auto has = [&](Finding finding) { return (found >> static_cast<int>(finding) & 1) != 0; };
  const bool has_false_chunk_bounds = has(kFalseBounds) || has(kFalseChunkBounds);
  return {.is_trusted = has(kRight) && !has(kLooseBounds) && !has_false_chunk_bounds && !has(kFalseNullCounts),
          .has_false_chunk_bounds = has_false_chunk_bounds,
          .has_false_page_bounds = has(kFalseBounds),
          .has_false_null_counts = has(kFalseNullCounts),
          .has_false_page_headers = has(kFalsePageHeaders),
          .has_false_page_index = has(kFalsePageIndex),
          .has_false_bloom_filter = has(kFalseBloomFilter)};
}

}  // namespace winnow::parquet
