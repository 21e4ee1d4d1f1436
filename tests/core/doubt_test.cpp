#include <catch.hpp>

#include "parquet/metadata/writers.hpp"
#include "prune/judge.hpp"
#include "prune/runs.hpp"

namespace winnow::test {
namespace {

ColumnBounds DoubtfulBetween(int lower, int upper) {
  ColumnBounds bounds = ColumnBounds::Between(Int128{lower}, Int128{upper});
  bounds.is_doubtful = true;
  return bounds;
}

TEST_CASE("Doubtful bounds rule rows out, and prove nothing else") {
  const std::vector<ColumnBounds> doubtful{DoubtfulBetween(5, 5)};
  for (const auto& [values, verdict] : {std::pair(ValueSet::Above(Int128{5}), Verdict::kNone),
                                        std::pair(ValueSet::AtLeast(Int128{5}), Verdict::kSome)}) {
    const ColumnTest test{.column = 0, .values = values};
    CHECK(Judge(test, doubtful[0]) == verdict);
    CHECK(Judge(Predicate(test), KeyZone(doubtful)) == verdict);
  }
  CHECK(!doubtful[0].is_constant());
  CHECK(doubtful[0].Proven() == ColumnBounds{});

  const SortOrder order({SortKey{}});
  CHECK(order.Worst(doubtful).empty());
  const std::vector<ColumnBounds> proven{ColumnBounds::Between(Int128{1}, Int128{2})};
  CHECK(CutIntoRuns(order, std::vector<KeyBounds>{proven, doubtful}).size() == 1);
}

TEST_CASE("Doubt spreads to the bounds that are made of it") {
  ColumnBounds wider = ColumnBounds::Between(Int128{1}, Int128{9});
  ColumnBounds narrower = wider;
  wider.Widen(DoubtfulBetween(3, 4));
  narrower.Narrow(DoubtfulBetween(3, 4));
  CHECK(wider.is_doubtful);
  CHECK(narrower.is_doubtful);
}

TEST_CASE("Trust goes by the writer's name and release") {
  const parquet::Leaf text{.element = {}, .physical = parquet::PhysicalType::kByteArray, .type = {.id = TypeId::kText}};
  const auto trust = [&](std::string_view writer) { return parquet::Writer(writer).TrustIn(text, true); };
  CHECK(trust("parquet-cpp-arrow version 12.0.0").is_trusted);
  CHECK(trust("parquet-mr version 1.13.1 (build db4183109d5b734ec5930d870cdae161e408ddba)").is_trusted);
  CHECK(trust("parquet-cpp-arrow version 10.0.1").has_false_chunk_bounds);
  CHECK(trust("parquet-cpp-arrow version 5.0.0").has_false_null_counts);
  for (const char* writer : {"", "parquet-mr", "parquet-mr version (build 1.13)", "parquet-cpp-arrow version ",
                             "parquet-cpp-arrow version 99999999999", "not parquet-mr version 1.13.1"}) {
    CHECK(!trust(writer).is_trusted);
  }
}

}  // namespace
}  // namespace winnow::test
