#include "duckdb/expressions/executor_function.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "duckdb/vectors/type_map.hpp"
#include "duckdb/vectors/vector_writer.hpp"
#include "prune/domains.hpp"

namespace winnow::host {
namespace {

/// Evaluates an expression on cells. Not thread-safe.
class CellExecutor {
 public:
  CellExecutor(db::ClientContext& context, ExpressionPtr expression, db::vector<db::LogicalType> types)
      : context_(context), expression_(std::move(expression)), types_(std::move(types)) {}

  std::optional<std::vector<Cell>> Evaluate(std::span<const std::vector<Cell>> arguments) {
    const size_t calls = arguments.empty() ? 1 : arguments[0].size();
    if (!executor_) {  // It is made late, as most formulas are never evaluated.
      executor_.emplace(context_, *expression_);
      input_.Initialize(context_, types_);
      result_.Initialize(context_, {expression_->GetReturnType()});
    }
    input_.Reset();
    result_.Reset();
    for (size_t i = 0; i < arguments.size(); ++i) {
      writer_.Attach(input_.data[i]);
      WriteCells(StorageOf(ToResultType(types_[i])), arguments[i], writer_);
    }
    input_.SetChildCardinality(calls);
    try {
      executor_->ExecuteExpression(input_, result_.data[0]);
    } catch (const std::exception&) {
      context_.InterruptCheck();
      return std::nullopt;
    }
    CopyRows(result_.data[0], RowSet::Run(0, calls), values_);
    const Storage storage = StorageOf(ToResultType(expression_->GetReturnType()));
    std::vector<Cell> results(calls);
    for (size_t call = 0; call < calls; ++call) {
      results[call] = values_.At(storage, call);
    }
    return results;
  }

 private:
  db::ClientContext& context_;
  ExpressionPtr expression_;
  db::vector<db::LogicalType> types_;
  std::optional<db::ExpressionExecutor> executor_;
  db::DataChunk input_;
  db::DataChunk result_;
  VectorWriter writer_;
  ColumnBatch values_;
};

/// Finds where the session's time zone changes its offset. It samples once a day, as no time zone has changed twice
/// within one.
class ClockChanges {
 public:
  explicit ClockChanges(db::ClientContext& context)
      : to_local_(context,
                  db::BoundCastExpression::AddCastToType(
                      context, db::make_uniq<db::BoundReferenceExpression>(db::LogicalType::TIMESTAMP_TZ, 0),
                      db::LogicalType::TIMESTAMP),
                  {db::LogicalType::TIMESTAMP_TZ}) {}

  /// Whether the offset changes within two days of any instant or local time of this day.
  bool AreNear(int64_t day) {
    // Two days, one for the length of the day itself, and one for its offset from UTC.
    constexpr int64_t kReach = 4;
    const auto [known, is_new] = are_near_.try_emplace(day, true);
    if (is_new) {
      std::vector<Cell> instants;
      for (int64_t other = day - kReach; other <= day + kReach; ++other) {
        instants.emplace_back(Int128{other} * db::Interval::MICROS_PER_DAY);
      }
      const auto local = to_local_.Evaluate({&instants, 1});
      const auto is_not_a_day = [](const Cell& a, const Cell& b) {
        return !a || !b || std::get<Int128>(*b) - std::get<Int128>(*a) != db::Interval::MICROS_PER_DAY;
      };
      known->second = !local || std::ranges::adjacent_find(*local, is_not_a_day) != local->end();
    }
    return known->second;
  }

 private:
  CellExecutor to_local_;
  std::map<int64_t, bool> are_near_;
};

class ExecutorFunction final : public Function {
 public:
  ExecutorFunction(db::ClientContext& context, ExpressionPtr call, const db::vector<db::LogicalType>& types,
                   CallShape shape)
      : Function({.parameters = std::move(shape.parameters),
                  .returns_float = call->GetReturnType().IsFloating(),
                  .slack = shape.slack}),
        types_(types),
        margin_(shape.margin),
        executor_(context, std::move(call), types) {
    if (margin_ == Margin::kNearClockChange) {
      clock_changes_.emplace(context);
    }
  }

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
    const std::scoped_lock lock(mutex_);
    return executor_.Evaluate(arguments);
  }

  Int128 MarginAt(size_t parameter, const Scalar& argument) const override {
    const Int128 day = OneDayIn(types_[parameter]);
    if (margin_ == Margin::kNone || day <= 1) {
      return 0;
    }
    if (!clock_changes_) {
      return kMonthMarginDays * day;
    }
    const std::scoped_lock lock(mutex_);
    return clock_changes_->AreNear(static_cast<int64_t>(std::get<Int128>(argument) / day)) ? kClockMarginDays * day : 0;
  }

 private:
  db::vector<db::LogicalType> types_;
  Margin margin_;
  mutable std::mutex mutex_;
  mutable CellExecutor executor_;
  mutable std::optional<ClockChanges> clock_changes_;
};

}  // namespace

std::shared_ptr<const Function> MakeExecutorFunction(db::ClientContext& context, ExpressionPtr call,
                                                     const db::vector<db::LogicalType>& types, CallShape shape) {
  return std::make_shared<ExecutorFunction>(context, std::move(call), types, std::move(shape));
}

}  // namespace winnow::host
