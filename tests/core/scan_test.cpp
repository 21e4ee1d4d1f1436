// Whole scans without DuckDB, so that the sanitizers see the reader at work on real files and on damaged ones.

#include "scan/scan.hpp"

#include <catch.hpp>

#include "memory_scan.hpp"
#include "prune/condition.hpp"
#include "scan/inspect/verify.hpp"
#include "support.hpp"

namespace winnow::test {
namespace {

struct Sample {
  std::string name;
  std::string bytes;
  ScanRequest everything;
  int64_t rows = 0;
};

std::vector<Sample> Samples() {
  std::vector<Sample> samples;
  for (const auto& path : SharedFiles("parquet-testing/data")) {
    Sample sample{.name = path.filename(), .bytes = {}, .everything = {}};
    // One has a page of a gigabyte, one a timestamp out of range, and one a map with no values.
    if (!sample.name.ends_with(".parquet") || sample.name.starts_with("large_string") ||
        sample.name.starts_with("int96_from") || sample.name.starts_with("map_no_value")) {
      continue;
    }
    sample.bytes = ContentsOf(path);
    MemoryFile file(sample.bytes);
    parquet::SchemaPool schemas;
    const auto footer = parquet::Footer::Read(file, schemas);
    sample.everything = EverythingIn(*footer->schema());
    sample.rows = footer->rows();
    samples.push_back(std::move(sample));
  }
  return samples;
}

int64_t CountRows(const ScanRequest& request, World& world) {
  Scan scan(request, world.environment());
  Scan::Worker worker(scan);
  HeapColumn sink;
  int64_t rows = 0;
  for (Scan::Step step; (step = worker.Next(sink)).kind != Scan::Step::Kind::kDone;) {
    rows += static_cast<int64_t>(step.rows);
  }
  return rows;
}

ScanRequest WithRandomDemands(ScanRequest request, Random& random) {
  const size_t filtered = random.Below(request.columns.size());
  if (const ColumnType& type = request.columns[filtered].type; type.is_ordered()) {
    const Scalar constant = StorageOf(type) == Storage::kString ? Scalar("4") : Scalar(Int128{random.Below(8)});
    const auto comparison = static_cast<Comparison>(random.Below(6));
    request.filters.push_back(
        {.predicate = Condition::Compare(filtered, comparison, constant).is_true, .columns = {filtered}});
  }
  if (const size_t key = random.Below(request.columns.size()); request.columns[key].type.is_ordered()) {
    request.top_n = {.order = SortOrder({{.storage = StorageOf(request.columns[key].type),
                                          .descending = random.OneIn(2),
                                          .nulls_first = random.OneIn(2)}}),
                     .columns = {key},
                     .count = 1 + random.Below(5),
                     .keeps_ties = random.OneIn(2),
                     .is_sorted = random.OneIn(2)};
  }
  return request;
}

TEST_CASE("Public files are read whole, and skipping in them verifies") {
  Random random(12);
  for (const Sample& sample : Samples()) {
    CAPTURE(sample.name);
    World world(sample.bytes);
    if (sample.name.ends_with("corrupt-checksum.parquet")) {
      CHECK_THROWS_WITH(CountRows(sample.everything, world), Catch::Contains("doesn't match its checksum"));
      continue;
    }
    CHECK(CountRows(sample.everything, world) == sample.rows);
    for (int round = 0; round < 4; ++round) {
      CHECK_NOTHROW(VerifyScan(WithRandomDemands(sample.everything, random), world.environment()));
    }
  }
}

TEST_CASE("Damaged files give rows or an error that names them") {
  Random random(13);
  for (const Sample& sample : Samples()) {
    for (size_t round = 0; round < std::min<size_t>(300, 1'000'000 / sample.bytes.size()); ++round) {
      std::string bytes = sample.bytes;
      for (size_t hits = 1 + random.Below(3); hits > 0; --hits) {
        bytes[random.Below(bytes.size())] = random.Pick<char>({0, 1, '\x7F', '\xFF', static_cast<char>(random.Bits())});
      }
      World world(std::move(bytes));
      CAPTURE(sample.name, round);
      try {
        CountRows(random.OneIn(2) ? sample.everything : WithRandomDemands(sample.everything, random), world);
      } catch (const FileError& error) {
        REQUIRE_THAT(error.what(), Catch::StartsWith("Cannot read \"memory\": "));
      }
    }
  }
}

}  // namespace
}  // namespace winnow::test
