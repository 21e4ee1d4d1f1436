#include "jni/request_reader.hpp"

#include <utility>

#include "filter/text/text_search.hpp"
#include "jni/spark_types.hpp"
#include "prune/condition.hpp"
#include "prune/domains.hpp"
#include "prune/functions.hpp"
#include "scan/read/join_filter.hpp"

namespace winnow::jni {
namespace {

/// A Catalyst function that Monotonic.scala knows the shape of. The core calls the JVM to evaluate it at bounds.
class JvmFunction final : public Function {
 public:
  struct Argument {
    bool is_float = false;
    Int128 margin = 0;
  };

  JvmFunction(JavaObject host, int64_t id, Shape shape, std::vector<Argument> arguments)
      : Function(std::move(shape)), host_(std::move(host)), id_(id), arguments_(std::move(arguments)) {}

  std::optional<std::vector<Cell>> Evaluate(std::span<const std::vector<Cell>> arguments) const override {
    MessageWriter call;
    call.Number(id_);
    for (size_t i = 0; i < arguments.size(); ++i) {
      call.Values(arguments[i], arguments_[i].is_float);
    }
    const std::string reply = host_.Call("callFunction", call);
    MessageReader in(reply);
    return in.Flag() ? std::optional(in.Values()) : std::nullopt;
  }

  Int128 MarginAt(size_t parameter, const Scalar& /*argument*/) const override { return arguments_[parameter].margin; }

 private:
  JavaObject host_;
  int64_t id_;
  std::vector<Argument> arguments_;
};

Condition ReadCondition(MessageReader& in) {
  const std::string_view kind = in.View();
  if (kind == "and" || kind == "or") {
    auto parts = in.List([&] { return ReadCondition(in); });
    return kind == "and" ? Condition::And(std::move(parts)) : Condition::Or(std::move(parts));
  }
  if (kind == "not") {
    return Condition::Not(ReadCondition(in));
  }
  if (kind == "opaque") {
    return Condition::Opaque();
  }
  const size_t column = in.Size();
  if (kind == "in") {
    return Condition::In(column, in.Values());
  }
  if (kind == "starts with") {
    return Condition::StartsWith(column, in.Text());
  }
  const Cell constant = in.Value();
  return kind == "<=>" ? Condition::IsNotDistinct(column, constant)
                       : Condition::Compare(column, static_cast<Comparison>(in.Number()), constant);
}

/// Reads the formulas that Formulas.scala writes.
class FormulaReader {
 public:
  FormulaReader(MessageReader& in, const JavaObject& host, const RuleSet& rules)
      : in_(in), host_(host), rules_(rules) {}

  Formula Read() {
    const std::string_view kind = in_.View();
    if (kind == "column") {
      return {.column = in_.Size()};
    }
    if (kind == "case") {
      Formula choice{.arguments = in_.List([&] { return Read(); }),
                     .conditions = in_.List([&] { return ReadCondition(in_).is_true; })};
      return rules_.Has(Rule::kPiecewiseRanges) ? choice : Formula{.function = UnknownFunction()};
    }
    if (kind != "call") {
      return {.function = kind == "constant" ? ConstantFunction(in_.Value()) : UnknownFunction()};
    }
    const int64_t id = in_.Number();
    Function::Shape shape{.parameters = {}, .returns_float = in_.Flag()};
    std::vector<JvmFunction::Argument> described;
    std::vector<Formula> arguments = in_.List([&] {
      shape.parameters.push_back(ReadParameter(described.emplace_back()));
      return Read();
    });
    return {.function = std::make_shared<JvmFunction>(host_, id, std::move(shape), std::move(described)),
            .arguments = std::move(arguments)};
  }

 private:
  std::shared_ptr<const Clock> ReadClock() {
    const JvmFunction convert(host_, in_.Number(), {}, {JvmFunction::Argument()});
    return std::make_shared<const Clock>(
        [convert](const std::vector<Cell>& times) { return convert.Evaluate({&times, 1}); });
  }

  Function::Parameter ReadParameter(JvmFunction::Argument& argument) {
    constexpr Int128 kMicrosPerDay = 86'400'000'000;
    const ColumnType type = ReadType(in_);
    const bool is_timestamp = type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz;
    const Int128 day = is_timestamp ? kMicrosPerDay : 1;
    const auto clock = in_.Flag() ? ReadClock() : nullptr;
    argument = {.is_float = type.is_float(), .margin = clock ? kClockMarginDays * kMicrosPerDay : 0};
    const std::string_view shape = in_.View();
    Function::Parameter parameter{.is_monotonic = shape != "periodic" && shape != "remainder"};
    if (type.is_float()) {
      parameter.domain = FiniteFloats();
    } else if (is_timestamp || type.id == TypeId::kDate) {
      parameter.domain = OrdinaryTimes(day, /*is_zoned=*/is_timestamp);
    }
    Breaks breaks = clock ? BreaksOfClock(clock) : Breaks();
    if (shape == "divisor") {
      parameter.domain = WithoutZero(parameter.domain);
    } else if (shape == "turning") {
      parameter.turn = Int128{0};
    } else if (shape == "periodic") {
      breaks = BreaksOfPeriod(static_cast<Period>(in_.Number()), day, clock);
      argument.margin = 0;
    } else if (shape == "remainder") {
      breaks = BreaksOfRemainder(in_.Number());
    }
    if (rules_.Has(shape == "remainder" ? Rule::kPiecewiseRanges : Rule::kTimeRanges)) {
      parameter.breaks = std::move(breaks);
    }
    return parameter;
  }

  MessageReader& in_;
  const JavaObject& host_;
  const RuleSet& rules_;
};

/// Reads what `Searches.writeTransform` says of a computed column that has one input.
std::optional<ScanColumn::Derivation> ReadDerivation(MessageReader& in, const ScanColumn& column) {
  if (!in.Flag()) {
    return std::nullopt;
  }
  const bool lowers = in.Flag();
  const auto path = in.Flag() ? index::ParseJsonPath(in.View()) : std::vector<std::string>();
  if (!path) {
    return std::nullopt;
  }
  return {{.column = column.inputs.at(0), .transform = {.json_path = *path, .lowers = lowers}}};
}

/// Reads what `Searches.writeNeedles` says of a filter.
void ReadSearch(MessageReader& in, Filter& filter) {
  const std::string_view kind = in.View();
  if (kind == "none") {
    return;
  }
  filter.searched_column = in.Size();
  const std::string_view text = in.View();
  Needles needles = Needles::Of(text);
  if (kind != "piece") {
    needles =
        kind == "like" ? NeedlesOfLike(text, static_cast<char>(in.Number())) : NeedlesOfRegularExpression(text, false);
  }
  if (const bool is_lowered = in.Flag(); is_lowered) {
    needles = BeforeChangeOfCase(needles);
  }
  filter.search = needles.empty() ? nullptr : std::make_shared<TextSearch>(needles);
}

class RequestReader {
 public:
  RequestReader(MessageReader& in, const JavaObject& host) : in_(in), host_(host) {}

  SparkRequest Read() && {
    scan_.rules = RuleSet::Without(in_.View());
    scan_.assumes_no_nans = in_.Flag();
    request_.inputs = in_.List([&] { return in_.Sizes(); });
    scan_.columns = in_.List([&] { return ReadColumn(); });
    scan_.output = in_.Sizes();
    scan_.filters = in_.List([&] { return ReadFilter(); });
    const std::string_view demand = in_.View();
    if (demand == "limit") {
      scan_.limit = {.count = in_.Size()};
    } else if (demand == "top") {
      scan_.top_n = ReadTopN();
    } else if (demand == "groups") {
      ReadGroupLimit();
    } else if (demand == "aggregation") {
      scan_.aggregation = {.constants = in_.Sizes(),
                           .minima = in_.Sizes(),
                           .maxima = in_.Sizes(),
                           .counted = in_.Sizes(),
                           .summed = in_.Sizes()};
    }
    for (Filter& filter : in_.List([&] { return ReadJoinFilter(); })) {
      scan_.filters.push_back(std::move(filter));
    }
    return std::move(request_);
  }

 private:
  ScanColumn ReadColumn() {
    ScanColumn column{.name = in_.Text(),
                      .type = ReadType(in_),
                      .source = static_cast<ScanColumn::Source>(in_.Number()),
                      .fields = in_.List([&] { return in_.Text(); })};
    if (column.is_computed()) {
      column.host_id = in_.Size();
      column.inputs = request_.inputs.at(column.host_id);
      column.formula = FormulaReader(in_, host_, scan_.rules).Read();
      column.derivation = ReadDerivation(in_, column);
      if (!scan_.rules.Has(Rule::kExpressionRanges)) {
        column.formula = {.function = UnknownFunction()};
      }
    }
    return column;
  }

  Filter ReadFilter() {
    const size_t id = in_.Size();
    Filter filter{.predicate = ReadCondition(in_).is_true,
                  .columns = request_.inputs.at(id),
                  .host_id = id,
                  .may_throw = true,
                  .is_hint = in_.Flag()};
    ReadSearch(in_, filter);
    return filter;
  }

  Filter ReadJoinFilter() {
    const std::vector<size_t> keys = in_.Sizes();
    auto filter = std::make_shared<const RuntimeFilter>(RuntimeFilter::FromBytes(in_.View()));
    return MakeJoinFilter(std::move(filter), scan_.columns, keys, /*tests_rows=*/true, /*name=*/"");
  }

  TopN ReadTopN() {
    TopN top_n;
    top_n.order = SortOrder(in_.List([&] {
      const ColumnType& type = scan_.columns.at(top_n.columns.emplace_back(in_.Size())).type;
      return SortKey{.storage = StorageOf(type), .descending = in_.Flag(), .nulls_first = in_.Flag()};
    }));
    top_n.count = in_.Size();
    top_n.keeps_ties = in_.Flag();
    return top_n;
  }

  void ReadGroupLimit() {
    request_.groups = std::make_unique<TaskGroupLimit>(in_);
    Feedback& feedback = scan_.feedback.emplace_back();
    feedback.groups = request_.groups->boundaries();
    feedback.group_columns = in_.Sizes();
    feedback.columns = in_.Sizes();
    feedback.looks_up_rows = true;
    for (const auto* keys : {&feedback.group_columns, &feedback.columns}) {
      scan_.output.insert(scan_.output.end(), keys->begin(), keys->end());
    }
  }

  MessageReader& in_;
  const JavaObject& host_;
  SparkRequest request_;
  ScanRequest& scan_ = request_.scan;
};

}  // namespace

SparkRequest SparkRequest::Read(MessageReader& in, const JavaObject& host) { return RequestReader(in, host).Read(); }

}  // namespace winnow::jni
