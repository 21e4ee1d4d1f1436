// The rule `metadata_aggregates` lets a scan answer `count`, `min`, `max` and DISTINCT from statistics.
//
//   SELECT count(*), max(ts) FROM t WHERE id >= 150
//
//   Before                             After
//   AGGREGATE count(*), max(ts)        AGGREGATE weighted_count(weight), max(ts)
//     SCAN t, filter id >= 150           SCAN t, filter id >= 150, with a hidden column `weight`
//
// In place of a row group whose rows all pass, the scan may deliver a few synthetic rows. They have its min and max,
// and their weights add up to its row count. A row that is really read has the weight 1.

#include "duckdb/plan/rules/metadata_aggregates.hpp"

#include <algorithm>
#include <utility>

#include "duckdb/plan/logical_operators.hpp"
#include "duckdb/plan/scan_chain.hpp"
#include "duckdb/vectors/type_map.hpp"

namespace winnow::host {
namespace {

/// Counts rows that each stand for several, by adding up their weights. Unlike `sum`, it gives a BIGINT, and 0 for no
/// rows.
struct WeightedCount {
  template <class State, class Self>
  static void Combine(const State& source, State& target, db::AggregateInputData& /*data*/) {
    target += source;
  }

  template <class Input, class State, class Self>
  static void Operation(State& state, const Input& weight, db::AggregateUnaryInput& /*input*/) {
    state += weight;
  }

  template <class Input, class State, class Self>
  static void ConstantOperation(State& state, const Input& weight, db::AggregateUnaryInput& /*input*/, db::idx_t rows) {
    state += weight * static_cast<State>(rows);
  }

  template <class Result, class State>
  static void Finalize(State& state, Result& result, db::AggregateFinalizeData& /*data*/) {
    result = state;
  }

  static bool IgnoreNull() { return true; }
};

/// Gives the weight, or NULL where the second argument is NULL, as `count(x)` leaves those rows out.
void WeightUnlessNull(db::DataChunk& arguments, db::ExpressionState& /*state*/, db::Vector& result) {
  db::UnifiedVectorFormat counted;
  arguments.data[1].ToUnifiedFormat(counted);
  if (!counted.validity.CanHaveNull()) {
    result.Reference(arguments.data[0]);
    return;
  }
  db::VectorOperations::Copy(arguments.data[0], result, arguments.size(), 0, 0);
  for (size_t row = 0; row < arguments.size(); ++row) {
    if (!counted.validity.RowIsValid(counted.sel->get_index(row))) {
      db::FlatVector::SetNull(result, row, true);
    }
  }
}

ExpressionPtr CountOfWeights(db::ClientContext& context, const db::BoundAggregateExpression& count,
                             ExpressionPtr weight) {
  db::FunctionBinder binder(context);
  db::vector<ExpressionPtr> arguments;
  arguments.push_back(std::move(weight));
  if (!count.GetChildren().empty()) {
    arguments.push_back(count.GetChildren()[0]->Copy());
    db::ScalarFunction unless_null("weight_unless_null", {db::LogicalType::BIGINT, arguments[1]->GetReturnType()},
                                   db::LogicalType::BIGINT, WeightUnlessNull);
    unless_null.SetNullHandling(db::FunctionNullHandling::SPECIAL_HANDLING);
    arguments.push_back(binder.BindScalarFunction(unless_null, std::exchange(arguments, {})));
  }
  auto function = db::AggregateFunction::UnaryAggregate<int64_t, int64_t, int64_t, WeightedCount>(
      db::LogicalType::BIGINT, db::LogicalType::BIGINT, db::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetName("weighted_count");
  function.SetOrderDependent(db::AggregateOrderDependent::NOT_ORDER_DEPENDENT);
  return binder.BindAggregateFunction(function, std::move(arguments));
}

bool CountsRows(const ExpressionPtr& expression) {
  const auto& aggregate = expression->Cast<db::BoundAggregateExpression>();
  return IsOneOf(aggregate.Function().GetName(), {"count", "count_star"}) && !aggregate.IsDistinct();
}

/// Finds out what an operator asks of the scan's rows.
class AggregateAnalysis {
 public:
  AggregateAnalysis(db::ClientContext& context, const ScanChain& chain) : context_(context), chain_(chain) {}

  /// A synthetic row can be made only of columns whose values have bounds.
  bool CanSynthesize() const {
    const db::LogicalGet& scan = chain_.scan();
    return std::ranges::all_of(chain_.scan().GetColumnBindings(), [&](const db::ColumnBinding& column) {
      return ToColumnType(scan.GetColumnType(scan.GetColumnIndex(column))).is_ordered();
    });
  }

  // These two give the expression in terms of the scan, or null if synthetic rows can't serve it.

  ExpressionPtr AddGroup(const db::Expression& group) { return Add(group, nullptr); }

  ExpressionPtr AddAggregate(const db::BoundAggregateExpression& aggregate) {
    const db::Identifier& name = aggregate.Function().GetName();
    if (!IsPlainAggregate(aggregate) || !IsOneOf(name, {"count", "count_star", "min", "max"}) ||
        aggregate.GetChildren().size() > 1) {
      return nullptr;
    }
    ExpressionPtr copy = aggregate.Copy();
    for (ExpressionPtr& argument : copy->Cast<db::BoundAggregateExpression>().GetChildrenMutable()) {
      Aggregation& columns = demand_.of_columns;
      auto* counted = aggregate.IsDistinct() ? nullptr : &columns.counted;
      auto* extremes = name == "min" ? &columns.minima : &columns.maxima;
      argument = Add(*argument, name == "count" ? counted : extremes);
      if (!argument) {
        return nullptr;
      }
    }
    return copy;
  }

  AggregateDemand TakeDemand() { return std::move(demand_); }

 private:
  /// Adds a bare column to `columns`, if that is given. Any other expression must be constant in a row group for
  /// synthetic rows to replace it.
  ExpressionPtr Add(const db::Expression& expression, std::vector<size_t>* columns) {
    ExpressionPtr inlined = chain_.InTermsOfScan(expression);
    if (!inlined || inlined->IsFoldable()) {
      return inlined;
    }
    ScanExpression on_scan = ScanExpression::Of(inlined->Copy());
    if (columns != nullptr && As<db::BoundColumnRefExpression>(*inlined) != nullptr) {
      columns->push_back(on_scan.columns[0]);
    } else if (chain_.CanHaveColumn(context_, on_scan)) {
      demand_.constants.push_back(std::move(on_scan));
    } else {
      return nullptr;
    }
    return inlined;
  }

  db::ClientContext& context_;
  const ScanChain& chain_;
  AggregateDemand demand_;
};

ExpressionPtr AddWeightColumn(db::LogicalGet& scan) {
  ForbidCopies(scan);
  scan.virtual_columns.emplace(kWeightColumn, db::TableColumn("weight", db::LogicalType::BIGINT));
  const db::ProjectionIndex column = scan.AddColumnId(kWeightColumn);
  if (!scan.projection_ids.empty()) {
    scan.projection_ids.push_back(column);
  }
  return db::make_uniq<db::BoundColumnRefExpression>(db::LogicalType::BIGINT,
                                                     db::ColumnBinding(scan.table_index, column));
}

void PushAggregate(db::ClientContext& context, db::LogicalAggregate& op, const ScanChain& chain,
                   AggregateAnalysis& analysis) {
  db::vector<ExpressionPtr> groups;
  db::vector<ExpressionPtr> aggregates;
  for (const ExpressionPtr& group : op.groups) {
    groups.push_back(analysis.AddGroup(*group));
  }
  for (const ExpressionPtr& aggregate : op.expressions) {
    aggregates.push_back(analysis.AddAggregate(aggregate->Cast<db::BoundAggregateExpression>()));
  }
  const auto is_null = [](const ExpressionPtr& expression) { return !expression; };
  if (!IsPlainGrouping(op) || std::ranges::any_of(groups, is_null) || std::ranges::any_of(aggregates, is_null)) {
    return;
  }
  const ExpressionPtr weight = std::ranges::any_of(aggregates, CountsRows) ? AddWeightColumn(chain.scan()) : nullptr;
  for (ExpressionPtr& aggregate : aggregates) {
    if (CountsRows(aggregate)) {
      aggregate = CountOfWeights(context, aggregate->Cast<db::BoundAggregateExpression>(), weight->Copy());
    }
  }
  chain.data().aggregation = analysis.TakeDemand();
  op.groups = std::move(groups);
  op.expressions = std::move(aggregates);
  op.children[0] = chain.TakeScan();
}

void PushDistinct(db::LogicalDistinct& op, const ScanChain& chain, AggregateAnalysis& analysis) {
  // DISTINCT ON passes other columns on too, and its order may use more.
  op.children[0]->ResolveOperatorTypes();
  const auto columns = op.children[0]->GetColumnBindings();
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!analysis.AddGroup(db::BoundColumnRefExpression(op.children[0]->types[i], columns[i]))) {
      return;
    }
  }
  if (!op.order_by &&
      std::ranges::none_of(op.distinct_targets, [](const auto& target) { return target->IsVolatile(); })) {
    chain.data().aggregation = analysis.TakeDemand();
  }
}

}  // namespace

void PushAggregateIntoScan(const RuleRun& run, db::LogicalOperator& op) {
  const bool is_distinct = op.type == db::LogicalOperatorType::LOGICAL_DISTINCT;
  if (!is_distinct && op.type != db::LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
    return;
  }
  const auto chain = ScanChain::From(op.children[0]);
  if (!chain) {
    return;
  }
  AggregateAnalysis analysis(run.context(), *chain);
  if (!analysis.CanSynthesize()) {
    return run.NoteStop(op, op.GetName(), "it uses a column whose type has no min/max statistics");
  }
  ScanBindData& data = chain->data();
  if (is_distinct) {
    PushDistinct(op.Cast<db::LogicalDistinct>(), *chain, analysis);
  } else {
    PushAggregate(run.context(), op.Cast<db::LogicalAggregate>(), *chain, analysis);
  }
  if (data.aggregation) {
    run.NoteApplied(data);
  } else {
    run.NoteStop(op, op.GetName(), "it needs more than a plain count, min or max");
  }
}

}  // namespace winnow::host
