#include "prune/formula.hpp"

#include <catch.hpp>
#include <cmath>
#include <functional>
#include <map>

#include "invented_zone.hpp"
#include "prune/functions.hpp"
#include "prune/judge.hpp"
#include "prune/sort_order.hpp"

namespace winnow::test {
namespace {

using Number = std::optional<double>;

/// A function of two floats. It fails where `apply` gives a number above 50.
class Arithmetic final : public Function {
 public:
  Arithmetic(std::vector<Parameter> parameters, std::function<Number(Number, Number)> apply)
      : Function({.parameters = std::move(parameters), .returns_float = true}), apply_(std::move(apply)) {}

  std::optional<std::vector<Cell>> Evaluate(std::span<const std::vector<Cell>> arguments) const override {
    const auto number = [](const Cell& cell) {
      return cell ? Number(FloatOfKey(static_cast<int64_t>(std::get<Int128>(*cell)))) : std::nullopt;
    };
    std::vector<Cell> results;
    for (size_t call = 0; call < arguments[0].size(); ++call) {
      const Number result = apply_(number(arguments[0][call]), number(arguments[1][call]));
      if (result && *result > 50 && std::isfinite(*result)) {
        return std::nullopt;
      }
      results.push_back(result ? Cell(Int128{FloatKey(*result)}) : Cell());
    }
    return results;
  }

 private:
  std::function<Number(Number, Number)> apply_;
};

std::shared_ptr<const Function> RandomFunction(Random& random) {
  const Function::Parameter finite{.is_monotonic = true, .domain = FiniteFloats()};
  const Function::Parameter divisor{.is_monotonic = true,
                                    .domain = FiniteFloats().Intersection(ValueSet::Of({Int128{0}}).Complement())};
  const Function::Parameter any{.is_monotonic = true, .domain = ValueSet::Below(Int128{kNanKey})};
  const Function::Parameter turning{.is_monotonic = true, .domain = FiniteFloats(), .turn = Int128{0}};
  const auto strict = [](auto apply) {
    return [=](Number a, Number b) { return a && b ? Number(apply(*a, *b)) : Number(); };
  };
  return std::make_shared<Arithmetic>(random.Pick<Arithmetic>({
      {{finite, finite}, strict(std::minus())},
      {{finite, finite}, strict(std::multiplies())},
      {{finite, divisor}, strict(std::divides())},
      {{turning, finite}, strict([](double a, double b) { return std::abs(a) - b; })},
      {{any, any}, [](Number a, Number b) { return a ? a : b; }},
      {{{}, finite}, strict([](double a, double b) { return std::sin(a) + b; })},
  }));
}

Formula RandomFormula(Random& random, int depth) {
  if (depth == 0) {
    return {.column = random.Below(2)};
  }
  return {
      .function = RandomFunction(random),
      .arguments = {RandomFormula(random, depth - 1), RandomFormula(random, static_cast<int>(random.Below(depth)))}};
}

/// Nothing if it fails.
std::optional<Cell> ValueOf(const Formula& formula, const std::vector<Cell>& row) {
  if (!formula.function) {
    return row[formula.column];
  }
  std::vector<std::vector<Cell>> arguments;
  for (const Formula& argument : formula.arguments) {
    const auto value = ValueOf(argument, row);
    if (!value) {
      return std::nullopt;
    }
    arguments.push_back({*value});
  }
  const auto results = formula.function->Evaluate(arguments);
  return results ? std::optional(results->front()) : std::nullopt;
}

bool Allows(const ColumnBounds& bounds, const Cell& value) {
  return Judge(SortKey::SameAs(0, value), bounds) != Verdict::kNone;
}

TEST_CASE("The range of a formula holds its value in every row") {
  Random random(16);
  int known = 0;
  for (int round = 0; round < Rounds(10'000); ++round) {
    const InventedZone a(random);
    const InventedZone b(random);
    const std::vector bounds = {a.Bounds(kFloatColumn), b.Bounds(kFloatColumn)};
    const Formula formula = RandomFormula(random, 1 + static_cast<int>(random.Below(2)));
    const ColumnBounds range = formula.RangeIn(KeyZone(bounds));
    known += static_cast<int>(range.lower.has_value());
    for (const auto& row_a : a.rows()) {
      for (const auto& row_b : b.rows()) {
        const auto value = ValueOf(formula, {row_a[kFloatColumn], row_b[kFloatColumn]});
        CAPTURE(round);
        REQUIRE((!value || Allows(range, *value)));
      }
    }
  }
  CHECK(known > Rounds(300));
}

TEST_CASE("A prefix keeps the order of any bytes") {
  const auto prefix = [](size_t characters, const std::string& text) {
    const std::vector<Cell> argument = {text};
    return PrefixFunction(characters)->Evaluate({&argument, 1}).value_or(argument).front();
  };
  CHECK((prefix(2, "aüb") == Cell("aü")));
  std::vector<std::string> texts = {"", "a", "ab", "a\xC3", "a\xC3\xFF", "aü", "aüb", "a\xFF", "\x80\x80", "😀", "😀a"};
  std::ranges::sort(texts);
  for (const size_t characters : {1, 2, 3}) {
    CHECK(std::ranges::is_sorted(texts, {}, [&](const std::string& text) { return prefix(characters, text); }));
  }
}

TEST_CASE("A date's range needs no valid date at its corners") {
  const std::vector bounds = {ColumnBounds::Exactly(Int128{1970}), ColumnBounds::Between(Int128{1}, Int128{2}),
                              ColumnBounds::Between(Int128{1}, Int128{31})};
  const Formula date{.function = MakeDateFunction(), .arguments = {{.column = 0}, {.column = 1}, {.column = 2}}};
  const ColumnBounds range = date.RangeIn(KeyZone(bounds));
  CHECK((range.lower == Cell(Int128{0}) && range.upper == Cell(Int128{61})));
}

/// Gives its first argument, or NULL for 13, and keeps count of its calls.
class FirstArgument final : public Function {
 public:
  explicit FirstArgument(Shape shape, Int128 margin = 0) : Function(std::move(shape)), margin_(margin) {}

  std::optional<std::vector<Cell>> Evaluate(std::span<const std::vector<Cell>> arguments) const override {
    calls += arguments[0].size();
    std::vector<Cell> results = arguments[0];
    std::ranges::replace(results, Cell(Int128{13}), Cell());
    return results;
  }
  Int128 MarginAt(size_t /*parameter*/, const Scalar& /*argument*/) const override { return margin_; }

  mutable size_t calls = 0;

 private:
  Int128 margin_;
};

/// With all its arguments between the same bounds.
ColumnBounds RangeOver(const std::shared_ptr<const Function>& function, Int128 lower, Int128 upper) {
  const std::vector bounds = {ColumnBounds::Between(lower, upper)};
  const Formula call{.function = function, .arguments = std::vector<Formula>(function->shape().parameters.size())};
  return call.RangeIn(KeyZone(bounds));
}

TEST_CASE("Margins and slack widen a range, but not a constant") {
  const auto function = std::make_shared<FirstArgument>(
      Function::Shape{.parameters = {{.is_monotonic = true}}, .slack = 1}, /*margin=*/10);
  CHECK(RangeOver(function, 100, 200) == ColumnBounds::Between(Int128{89}, Int128{211}));
  CHECK(RangeOver(function, 100, 100) == ColumnBounds::Exactly(Int128{100}));
}

TEST_CASE("A NULL that no argument explains leaves a range unknown") {
  const auto function = std::make_shared<FirstArgument>(Function::Shape{.parameters = {{.is_monotonic = true}}});
  CHECK(RangeOver(function, 1, 13) == ColumnBounds{});
  CHECK(RangeOver(function, 13, 13) == ColumnBounds::Exactly(std::nullopt));
}

TEST_CASE("A function is called once at each corner, and at no more than 256") {
  const auto calls = [](size_t parameters, Int128 lower, Int128 upper) {
    const Function::Parameter turning{.is_monotonic = true, .turn = Int128{0}};
    const auto function = std::make_shared<FirstArgument>(Function::Shape{.parameters = {parameters, turning}});
    RangeOver(function, lower, upper);
    return function->calls;
  };
  CHECK(calls(1, -5, 5) == 3);
  CHECK(calls(1, 0, 5) == 2);
  CHECK(calls(1, -5, 0) == 2);
  CHECK(calls(8, 1, 5) == 256);
  CHECK(calls(9, 1, 5) == 0);
}

TEST_CASE("A formula shows its columns, and in which it is monotonic") {
  const auto function = std::make_shared<FirstArgument>(Function::Shape{.parameters = {{.is_monotonic = true}, {}}});
  const Formula call{.function = function, .arguments = {{.column = 4}, {.column = 7}}};
  std::map<size_t, bool> columns;
  call.ForEachColumn([&](size_t column, bool is_monotonic) { columns[column] = is_monotonic; });
  CHECK(columns == std::map<size_t, bool>{{4, true}, {7, false}});
}

}  // namespace
}  // namespace winnow::test
