#include "prune/judge.hpp"

#include <array>
#include <catch.hpp>
#include <functional>
#include <map>

#include "invented_zone.hpp"
#include "prune/condition.hpp"

namespace winnow::test {
namespace {

/// SQL's three truth values, in the order that makes AND a minimum and OR a maximum.
enum Truth : uint8_t { kFalse, kNull, kTrue };

Truth TruthOf(bool holds) { return holds ? kTrue : kFalse; }
Truth Not(Truth truth) { return static_cast<Truth>(kTrue - truth); }

/// A condition, and the same one written out for single rows.
struct Case {
  Condition condition;
  std::function<Truth(const std::vector<Cell>&)> evaluate;
  bool is_opaque = false;
};

Truth Compare(const Cell& a, Comparison comparison, const Cell& b) {
  const std::array outcomes = {a == b, a != b, (a < b), a <= b, (a > b), a >= b};
  return a && b ? TruthOf(outcomes[static_cast<size_t>(comparison)]) : kNull;
}

/// As in DuckDB, a NULL field is above every value.
Case RandomRowComparison(Random& random) {
  const std::vector<std::pair<size_t, Scalar>> fields = {{0, random.Pick(Domain(0))}, {2, random.Pick(Domain(2))}};
  const auto comparison = static_cast<Comparison>(random.Below(6));
  return {.condition = Condition::CompareRows(fields, comparison),
          .evaluate =
              [=](const auto& row) {
                const auto& [column, constant] = fields[row[0] == fields[0].second ? 1 : 0];
                return row[column] ? Compare(row[column], comparison, constant)
                                   : Compare(Int128{1}, comparison, Int128{0});
              },
          .is_opaque = true};
}

Case RandomTest(Random& random) {
  const size_t column = random.Below(kColumns);
  const auto constant = [&] { return random.OneIn(12) ? Cell() : random.Pick(Domain(column)); };
  const Cell value = constant();
  switch (random.Below(9)) {
    case 0:
      return {.condition = Condition::IsNotDistinct(column, value),
              .evaluate = [=](const auto& row) { return TruthOf(row[column] == value); }};
    case 1: {
      const std::vector<Cell> list = {value, constant(), constant()};
      return {.condition = Condition::In(column, list), .evaluate = [=](const auto& row) {
                Truth found = kFalse;
                for (const Cell& entry : list) {
                  found = std::max(found, Compare(row[column], Comparison::kEqual, entry));
                }
                return found;
              }};
    }
    case 2: {
      const auto prefix = std::get<std::string>(random.Pick(Domain(kTextColumn)));
      return {.condition = Condition::Like(kTextColumn, prefix + "%", std::nullopt), .evaluate = [=](const auto& row) {
                const Cell& text = row[kTextColumn];
                return text ? TruthOf(std::get<std::string>(*text).starts_with(prefix)) : kNull;
              }};
    }
    case 3:
      return {.condition = Condition::Opaque(),
              .evaluate = [=](const auto& row) { return Compare(row[column], Comparison::kLess, value); },
              .is_opaque = true};
    case 4:
      return RandomRowComparison(random);
    default: {
      const auto comparison = static_cast<Comparison>(random.Below(6));
      return {.condition = Condition::Compare(column, comparison, value),
              .evaluate = [=](const auto& row) { return Compare(row[column], comparison, value); }};
    }
  }
}

Case RandomCase(Random& random, int depth) {
  if (depth == 0 || random.OneIn(3)) {
    return RandomTest(random);
  }
  const Case a = RandomCase(random, depth - 1);
  if (random.OneIn(3)) {
    return {.condition = Condition::Not(a.condition),
            .evaluate = [=](const auto& row) { return Not(a.evaluate(row)); },
            .is_opaque = a.is_opaque};
  }
  const Case b = RandomCase(random, depth - 1);
  const bool is_and = random.OneIn(2);
  return {.condition = (is_and ? Condition::And : Condition::Or)({a.condition, b.condition}),
          .evaluate =
              [is_and, left = a.evaluate, right = b.evaluate](const auto& row) {
                return is_and ? std::min(left(row), right(row)) : std::max(left(row), right(row));
              },
          .is_opaque = a.is_opaque || b.is_opaque};
}

class FixedZone final : public Zone {
 public:
  explicit FixedZone(std::function<ColumnBounds(size_t)> bounds, Verdict closer = Verdict::kSome)
      : bounds_(std::move(bounds)), closer_(closer) {}

  ColumnBounds Bounds(size_t column) const override { return bounds_(column); }
  Verdict LookCloser(const ColumnTest& /*test*/) const override { return closer_; }

 private:
  std::function<ColumnBounds(size_t)> bounds_;
  Verdict closer_;
};

bool IsTrueOfRows(Verdict verdict, const Case& invented, const InventedZone& zone) {
  return verdict == Verdict::kSome || std::ranges::all_of(zone.rows(), [&](const auto& row) {
           return (invented.evaluate(row) == kTrue) == (verdict == Verdict::kAll);
         });
}

TEST_CASE("No verdict contradicts the rows, and most zones get one") {
  Random random(1);
  std::map<Verdict, int> verdicts;
  for (int round = 0; round < Rounds(40'000); ++round) {
    const Case invented = RandomCase(random, 3);
    const InventedZone zone(random);
    const Verdict verdict = Judge(invented.condition.is_true, zone);
    CAPTURE(round);
    REQUIRE(IsTrueOfRows(verdict, invented, zone));
    ++verdicts[verdict];
  }
  CHECK(verdicts[Verdict::kNone] > Rounds(10'000));
  CHECK(verdicts[Verdict::kAll] > Rounds(4'000));
}

TEST_CASE("On a zone of one known row the verdict is SQL's own") {
  Random random(2);
  for (int round = 0; round < Rounds(20'000); ++round) {
    const Case invented = RandomCase(random, 3);
    const std::vector<Cell> row = InventedZone(random).rows().front();
    const FixedZone zone([&](size_t column) { return ColumnBounds::Exactly(row[column]); });
    if (!invented.is_opaque) {
      CAPTURE(round);
      REQUIRE(Judge(invented.condition.is_true, zone) ==
              (invented.evaluate(row) == kTrue ? Verdict::kAll : Verdict::kNone));
    }
  }
}

TEST_CASE("Bounds stay true when they are widened over two zones, and narrowed back to one") {
  Random random(3);
  for (int round = 0; round < Rounds(20'000); ++round) {
    const Case invented = RandomTest(random);
    const InventedZone a(random);
    const InventedZone b(random);
    const FixedZone both([&](size_t column) {
      ColumnBounds bounds = a.Bounds(column);
      bounds.Widen(b.Bounds(column));
      return bounds;
    });
    const FixedZone part([&, knows_itself = random.OneIn(2)](size_t column) {
      ColumnBounds bounds = knows_itself ? a.Bounds(column) : ColumnBounds{};
      bounds.Narrow(both.Bounds(column));
      return bounds;
    });
    const Verdict of_both = Judge(invented.condition.is_true, both);
    CAPTURE(round);
    REQUIRE((IsTrueOfRows(of_both, invented, a) && IsTrueOfRows(of_both, invented, b)));
    REQUIRE(IsTrueOfRows(Judge(invented.condition.is_true, part), invented, a));
  }
}

TEST_CASE("A closer look says nothing of NULLs") {
  const auto unknown = [](size_t /*column*/) { return ColumnBounds{}; };
  const Condition is_five = Condition::IsNotDistinct(0, Int128{5});
  CHECK(Judge(is_five.is_true, FixedZone(unknown, Verdict::kNone)) == Verdict::kNone);
  CHECK(Judge(is_five.is_true, FixedZone(unknown, Verdict::kAll)) == Verdict::kSome);
  CHECK(Judge(is_five.is_false, FixedZone(unknown, Verdict::kNone)) == Verdict::kSome);
}

TEST_CASE("A LIKE pattern is known as far as its first wildcard") {
  const auto judge = [](const char* pattern, const char* lower, const char* upper) {
    const FixedZone zone([=](size_t /*column*/) { return ColumnBounds::Between(lower, upper); });
    return Judge(Condition::Like(0, pattern, '!').is_true, zone);
  };
  CHECK(judge("ab%", "ab", "abz") == Verdict::kAll);
  CHECK(judge("ab_", "ab", "abz") == Verdict::kSome);
  CHECK(judge("ab%c", "ac", "b") == Verdict::kNone);
  CHECK(judge("a!%%", "a%", "a%z") == Verdict::kAll);
  CHECK(judge("a!%%", "a!", "a!z") == Verdict::kNone);
  CHECK(judge("a!", "b", "c") == Verdict::kSome);
}

TEST_CASE("A LIKE pattern with no wildcard is an equality") {
  const Predicate like = Condition::Like(0, "ab", std::nullopt).is_true;
  REQUIRE(like.test() != nullptr);
  CHECK(Judge(*like.test(), ColumnBounds::Exactly("ab")) == Verdict::kAll);
  CHECK(Judge(*like.test(), ColumnBounds::Exactly("abc")) == Verdict::kNone);
}

TEST_CASE("Bounds that allow neither values nor NULLs prove nothing") {
  const ColumnBounds nothing{.may_have_values = false, .may_have_nulls = false};
  CHECK(Judge({.values = ValueSet::Of({Int128{5}})}, nothing) == Verdict::kSome);
}

TEST_CASE("Narrowing takes the tighter bound at each end") {
  for (const auto& [own, outer] : {std::pair(0, 3), std::pair(3, 0)}) {
    ColumnBounds bounds = ColumnBounds::Between(Int128{own}, Int128{own + 5});
    bounds.Narrow(ColumnBounds::Between(Int128{outer}, Int128{outer + 5}));
    CHECK(bounds == ColumnBounds::Between(Int128{3}, Int128{5}));
  }
}

TEST_CASE("A column is constant only if its bounds meet") {
  CHECK(ColumnBounds::Between(Int128{1}, Int128{1}).is_constant());
  CHECK(!ColumnBounds::Between(Int128{1}, Int128{2}).is_constant());
}

TEST_CASE("Ranges that touch unite without a seam") {
  const ValueSet both = ValueSet::Below(Int128{5}).Union(ValueSet::AtLeast(Int128{5}));
  CHECK(both.Covers(Int128{0}, Int128{9}) == Verdict::kAll);
}

TEST_CASE("A set lists its members if they are few enough") {
  const std::vector<Scalar> numbers = {Int128{1}, Int128{2}, Int128{7}};
  CHECK(ValueSet::Of(numbers).Members(3) == numbers);
  CHECK(!ValueSet::Of(numbers).Members(2));
  const std::vector<Scalar> texts = {"a", std::string("a\0", 2), "b"};
  CHECK(ValueSet::Of(texts).Members(3) == texts);
  CHECK(!ValueSet::Between("a", "ab").Members(100));
}

TEST_CASE("A predicate shows its tests, and what they imply for one column") {
  const auto equals = [](size_t column, Int128 value) {
    return Predicate({.column = column, .values = ValueSet::Of({value})});
  };
  const Predicate either = Predicate::AnyOf({Predicate::AllOf({equals(0, 1), equals(1, 2)}), equals(0, 3)});
  std::vector<size_t> columns;
  either.ForEachTest([&](const ColumnTest& test) { columns.push_back(test.column); });
  CHECK(columns == std::vector<size_t>{0, 1, 0});
  CHECK(either.ImpliedFor(0).values.Members(9) == std::vector<Scalar>{Int128{1}, Int128{3}});
  CHECK(Judge(either.ImpliedFor(1), ColumnBounds{}) == Verdict::kAll);
}

}  // namespace
}  // namespace winnow::test
