#include "duckdb/expressions/executor_function.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "duckdb/expressions/cell_executor.hpp"
#include "duckdb/vectors/type_map.hpp"
#include "duckdb/vectors/vector_writer.hpp"
#include "prune/domains.hpp"
#include "types/sharded.hpp"

namespace winnow::host {
namespace {

bool HasNumericStatistics(const db::LogicalType& type) {
  return ToResultType(type).is_ordered() && db::BaseStatistics::GetStatsType(type) == db::StatisticsType::NUMERIC_STATS;
}

bool HasTextStatistics(const db::LogicalType& type) {
  return type == db::LogicalType::VARCHAR && ToResultType(type).is_ordered();
}

/// DuckDB keeps only the start of a bound. A max that is cut short stands for all text that starts with it.
void SetTextStatistics(const ColumnBounds& bounds, db::BaseStatistics& statistics) {
  const auto start_of = [](const Scalar& bound) {
    return std::get<std::string>(bound).substr(0, db::StringStatsData::CURRENT_MAX_STRING_MINMAX_SIZE);
  };
  if (bounds.lower && bounds.upper) {
    db::StringStats::SetMin(statistics, start_of(*bounds.lower), db::StringStatsType::TRUNCATED_STATS);
    db::StringStats::SetMax(statistics, start_of(*bounds.upper), db::StringStatsType::TRUNCATED_STATS);
  }
  if (!bounds.may_have_nulls) {
    statistics.Set(db::StatsInfo::CANNOT_HAVE_NULL_VALUES);
  }
}

ColumnBounds BoundsOfText(const db::BaseStatistics& range) {
  ColumnBounds bounds{.may_have_nulls = range.CanHaveNull()};
  if (db::StringStats::HasMinMax(range)) {
    bounds.lower = db::StringStats::Min(range);
    bounds.upper = db::StringStats::Max(range) + '\xFF';  // No text has that byte.
  }
  return bounds;
}

db::BaseStatistics ToStatistics(const db::Expression& operand, std::span<const ColumnBounds> arguments) {
  const db::LogicalType& type = operand.GetReturnType();
  if (const db::Value* literal = AsLiteral(operand)) {
    return db::BaseStatistics::FromConstant(*literal);
  }
  db::BaseStatistics statistics = db::BaseStatistics::CreateUnknown(type);
  const auto* reference = As<db::BoundReferenceExpression>(operand);
  const ColumnBounds bounds = reference != nullptr ? arguments[reference->Index()] : ColumnBounds{};
  if (HasTextStatistics(type) && bounds.may_have_values) {
    SetTextStatistics(bounds, statistics);
  } else if (HasNumericStatistics(type) && bounds.may_have_values && bounds.lower && bounds.upper &&
             !bounds.may_have_nans) {
    const db::Value lower = ToValue(*bounds.lower, type);
    const db::Value upper = ToValue(*bounds.upper, type);
    if (ToScalar(lower) == bounds.lower && ToScalar(upper) == bounds.upper) {  // A bound needn't fit its type.
      db::NumericStats::SetMin(statistics, lower);
      db::NumericStats::SetMax(statistics, upper);
    }
  }
  return statistics;
}

/// The rule `host_ranges`. It calls the callback by which DuckDB's planner bounds a function of a table's columns.
ColumnBounds AskForRange(db::ClientContext& context, const db::Expression& expression,
                         std::span<const ColumnBounds> arguments) try {
  ExpressionPtr copy = expression.Copy();  // The callback may rewrite it.
  auto& call = copy->Cast<db::BoundFunctionExpression>();
  db::vector<db::BaseStatistics> operands;
  for (const ExpressionPtr& operand : call.GetChildren()) {
    operands.push_back(ToStatistics(*operand, arguments));
  }
  db::FunctionStatisticsInput input(call, call.BindInfo().get(), operands, &copy);
  const auto range = call.Function().GetStatisticsCallback()(context, input);
  if (range && range->GetType() == expression.GetReturnType() && HasTextStatistics(range->GetType())) {
    return BoundsOfText(*range);
  }
  if (!range || range->GetType() != expression.GetReturnType() || !db::NumericStats::HasMinMax(*range)) {
    return {};
  }
  const ColumnBounds bounds{.lower = ToScalar(db::NumericStats::Min(*range)),
                            .upper = ToScalar(db::NumericStats::Max(*range)),
                            .may_have_nans = expression.GetReturnType().IsFloating()};
  return bounds.lower <= bounds.upper ? bounds : ColumnBounds{};
} catch (const std::exception&) {
  context.InterruptCheck();
  return {};
}

class ExecutorFunction final : public Function {
 public:
  ExecutorFunction(db::ClientContext& context, ExpressionPtr call, const db::vector<db::LogicalType>& types,
                   CallShape shape)
      : Function({.parameters = std::move(shape.parameters),
                  .returns_float = call->GetReturnType().IsFloating(),
                  .slack = shape.slack}),
        context_(context),
        types_(types),
        margin_(shape.margin),
        clock_(std::move(shape.clock)),
        asks_host_(shape.has_statistics_callback &&
                   (HasNumericStatistics(call->GetReturnType()) || HasTextStatistics(call->GetReturnType()))),
        call_(std::move(call)) {}

  std::optional<std::vector<Cell>> Evaluate(std::span<const std::vector<Cell>> arguments) const override {
    const auto is_no_text = [](const Cell& cell) {
      const std::string* text = cell ? &std::get<std::string>(*cell) : nullptr;
      return text != nullptr && !db::Utf8Proc::IsValid(text->data(), text->size());
    };
    for (size_t i = 0; i < arguments.size(); ++i) {
      // A truncated bound may not be valid UTF-8. That is safe only for the functions that are monotonic in text, which
      // just compare it.
      if (types_[i].id() == db::LogicalTypeId::VARCHAR && !shape().parameters[i].is_monotonic &&
          std::ranges::any_of(arguments[i], is_no_text)) {
        return std::nullopt;
      }
    }
    return executors_.WithOwn([&](std::unique_ptr<CellExecutor>& executor) {
      executor = executor ? std::move(executor) : std::make_unique<CellExecutor>(context_, call_->Copy(), types_);
      return executor->Evaluate(arguments);
    });
  }

  Int128 MarginAt(size_t parameter, const Scalar& argument) const override {
    const Int128 day = OneDayIn(types_[parameter]);
    if (margin_ == Margin::kNone || day <= 1) {
      return 0;
    }
    if (margin_ == Margin::kAlways) {
      return kMonthMarginDays * day;
    }
    const Int128 micros = std::get<Int128>(argument) * db::Interval::MICROS_PER_DAY / day;
    return clock_->ChangesNear(micros) ? kClockMarginDays * day : 0;
  }

  ColumnBounds RangeOver(std::span<const ColumnBounds> arguments) const override {
    return asks_host_ ? AskForRange(context_, *call_, arguments) : ColumnBounds{};
  }

 private:
  db::ClientContext& context_;
  db::vector<db::LogicalType> types_;
  Margin margin_;
  std::shared_ptr<const Clock> clock_;
  bool asks_host_;
  ExpressionPtr call_;
  mutable Sharded<std::unique_ptr<CellExecutor>> executors_;
};

}  // namespace

std::shared_ptr<const Function> MakeExecutorFunction(db::ClientContext& context, ExpressionPtr call,
                                                     const db::vector<db::LogicalType>& types, CallShape shape) {
  return std::make_shared<ExecutorFunction>(context, std::move(call), types, std::move(shape));
}

}  // namespace winnow::host
