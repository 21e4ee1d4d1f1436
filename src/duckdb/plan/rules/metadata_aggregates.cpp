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
//
// Under the rule `scan_aggregates` the scan also makes such rows from those that it reads, for each group. Those have
// the group's sums too, so a `sum` or an `avg` of a column is then weighted as well.

#include "duckdb/plan/rules/metadata_aggregates.hpp"

#include <algorithm>
#include <utility>

#include "duckdb/expressions/weighted_aggregates.hpp"
#include "duckdb/plan/logical_operators.hpp"
#include "duckdb/plan/scan_chain.hpp"
#include "duckdb/vectors/type_map.hpp"

namespace winnow::host {
namespace {

/// Whether an aggregate counts rows in the guise of a sum, as `sum(CASE WHEN c THEN 1 ELSE 0 END)` does.
bool SumsConditions(const ExpressionPtr& expression) {
  const auto& aggregate = expression->Cast<db::BoundAggregateExpression>();
  if (!CanWeightSum(aggregate) || aggregate.GetReturnType() != db::LogicalType::HUGEINT) {
    return false;
  }
  const db::Expression* operand = aggregate.GetChildren()[0].get();
  const auto* cast = As<db::BoundFunctionExpression>(*operand);
  operand =
      cast != nullptr && db::BoundCastExpression::IsCast(*cast) ? &db::BoundCastExpression::Child(*cast) : operand;
  const auto* choice = As<db::BoundCaseExpression>(*operand);
  const auto is_constant = [](const db::BoundCaseCheck& check) { return check.then_expr->IsFoldable(); };
  return operand->GetReturnType() == db::LogicalType::BOOLEAN ||
         (choice != nullptr && choice->GetReturnType() == db::LogicalType::INTEGER && choice->Else().IsFoldable() &&
          std::ranges::all_of(choice->CaseChecks(), is_constant));
}

/// Returns the column, if all that an expression asks of any is whether that one is NULL. Otherwise returns null.
const db::Expression* ColumnTestedForNull(const db::Expression& expression) {
  std::vector<const db::Expression*> tested;
  db::ExpressionIterator::VisitExpression<db::BoundOperatorExpression>(expression, [&](const auto& test) {
    const db::ExpressionType type = test.GetExpressionType();
    if (type == db::ExpressionType::OPERATOR_IS_NULL || type == db::ExpressionType::OPERATOR_IS_NOT_NULL) {
      tested.push_back(test.GetChildren()[0].get());
    }
  });
  bool is_only_use = tested.size() == 1;
  db::ExpressionIterator::VisitExpression<db::BoundColumnRefExpression>(
      expression, [&](const auto& column) { is_only_use = is_only_use && &column == tested[0]; });
  return is_only_use ? tested[0] : nullptr;
}

bool CountsRows(const ExpressionPtr& expression) {
  const auto& aggregate = expression->Cast<db::BoundAggregateExpression>();
  return IsOneOf(aggregate.Function().GetName(), {"count", "count_star"}) && !aggregate.IsDistinct();
}

/// Finds out what an operator asks of the scan's rows.
class AggregateAnalysis {
 public:
  AggregateAnalysis(db::ClientContext& context, const ScanChain& chain, bool takes_sums)
      : chain_(chain),
        takes_sums_(takes_sums),
        table_(TableOfScan(context, chain.data(), chain.scan().GetColumnIds())),
        columns_(context, *table_, chain.data().settings.rules) {}

  /// A synthetic row can be made only of columns whose values have bounds, and of structs around those.
  bool CanSynthesize() const {
    const db::LogicalGet& scan = chain_.scan();
    return std::ranges::all_of(chain_.scan().GetColumnBindings(), [&](const db::ColumnBinding& column) {
      const ColumnType type = ToColumnType(scan.GetColumnType(scan.GetColumnIndex(column)));
      return type.is_ordered() || type.id == TypeId::kStruct;
    });
  }

  // These two give the expression in terms of the scan, or null if synthetic rows can't serve it.

  ExpressionPtr AddGroup(const db::Expression& group) { return Add(group, nullptr); }

  ExpressionPtr AddAggregate(const ExpressionPtr& expression) {
    const auto& aggregate = expression->Cast<db::BoundAggregateExpression>();
    const db::Identifier& name = aggregate.Function().GetName();
    const bool sums_column = takes_sums_ && CanWeightSum(aggregate) && !SumsConditions(expression);
    if (aggregate.GetOrderBys() || aggregate.StateExportMode() != db::AggregateStateExportMode::NONE ||
        aggregate.GetChildren().size() > 1 ||
        !(IsOneOf(name, {"count", "count_star", "min", "max"}) || SumsConditions(expression) || sums_column)) {
      return nullptr;
    }
    ExpressionPtr copy = aggregate.Copy();
    auto& operands = copy->Cast<db::BoundAggregateExpression>().GetChildrenMutable();
    ExpressionPtr& filter = copy->Cast<db::BoundAggregateExpression>().GetFilterMutable();
    // Synthetic columns have the right NULLs each by itself, so an aggregate may go by those of only one.
    if (filter) {
      filter = operands.empty() ? AddCondition(*filter) : Add(*filter, nullptr);
    }
    if (sums_column) {
      operands[0] = AddSummed(*operands[0]);
    } else if (!operands.empty() && IsOneOf(name, {"min", "max"})) {
      operands[0] = Add(*operands[0], name == "min" ? &demand_.minima : &demand_.maxima);
    } else if (!operands.empty() && As<db::BoundColumnRefExpression>(*operands[0]) != nullptr && name == "count") {
      operands[0] = Add(*operands[0], aggregate.IsDistinct() ? nullptr : &demand_.counted);
    } else if (!operands.empty()) {
      operands[0] = AddCondition(*operands[0]);
    }
    return (aggregate.GetFilter() && !filter) || (!operands.empty() && !operands[0]) ? nullptr : std::move(copy);
  }

  AggregateDemand TakeDemand() { return std::move(demand_); }

 private:
  /// Adds a bare column or a struct's field to `columns`, if that is given. Any other expression must be constant in a
  /// row group for synthetic rows to replace it.
  ExpressionPtr Add(const db::Expression& expression, std::vector<ScanExpression>* columns) {
    ExpressionPtr inlined = chain_.InTermsOfScan(expression);
    if (!inlined || inlined->IsFoldable()) {
      return inlined;
    }
    ScanExpression on_scan = ScanExpression::Of(inlined->Copy());
    const auto column = columns_.For(on_scan);
    if (!column) {
      return nullptr;
    }
    (columns != nullptr && !columns_.columns()[*column].is_computed() ? *columns : demand_.constants)
        .push_back(std::move(on_scan));
    return inlined;
  }

  /// The operand must be a bare column. DuckDB widens a TINYINT first.
  ExpressionPtr AddSummed(const db::Expression& operand) {
    ExpressionPtr inlined = chain_.InTermsOfScan(operand);
    const db::Expression* column =
        inlined && inlined->GetReturnType().IsIntegral() ? WithoutWidening(inlined.get()) : inlined.get();
    if (column == nullptr || As<db::BoundColumnRefExpression>(*column) == nullptr) {
      return nullptr;
    }
    demand_.summed.push_back(ScanExpression::Of(column->Copy()));
    return inlined;
  }

  ExpressionPtr AddCondition(const db::Expression& expression) {
    ExpressionPtr inlined = chain_.InTermsOfScan(expression);
    const db::Expression* tested = inlined ? ColumnTestedForNull(*inlined) : nullptr;
    if (tested == nullptr || !IsOrdered(*tested)) {
      return Add(expression, nullptr);
    }
    demand_.counted.push_back(ScanExpression::Of(tested->Copy()));
    return inlined;
  }

  const ScanChain& chain_;
  bool takes_sums_;
  std::unique_ptr<FileTable> table_;
  ScanColumns columns_;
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
    aggregates.push_back(analysis.AddAggregate(aggregate));
  }
  const auto is_null = [](const ExpressionPtr& expression) { return !expression; };
  if (!IsPlainGrouping(op) || std::ranges::any_of(groups, is_null) || std::ranges::any_of(aggregates, is_null)) {
    return;
  }
  const auto is_sum = [](const ExpressionPtr& each) {
    return CanWeightSum(each->Cast<db::BoundAggregateExpression>());
  };
  const bool is_weighted =
      std::ranges::any_of(op.expressions, CountsRows) || std::ranges::any_of(op.expressions, is_sum);
  const ExpressionPtr weight = is_weighted ? AddWeightColumn(chain.scan()) : nullptr;
  for (size_t i = 0; i < aggregates.size(); ++i) {
    const auto& inlined = aggregates[i]->Cast<db::BoundAggregateExpression>();
    if (CountsRows(op.expressions[i])) {
      aggregates[i] = CountOfWeights(context, inlined, weight->Copy());
    } else if (is_sum(op.expressions[i])) {
      aggregates[i] = SumOfWeighted(context, inlined, weight->Copy());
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
  const RuleSet& rules = run.settings().rules;
  const auto& found = chain->data().index;
  const bool has_totals = found && rules.Has(Rule::kIndexTotals) && found->Has(&index::Definition::totals);
  // DuckDB sums a whole column as fast as the scan could.
  const bool takes_sums =
      !is_distinct &&
      (has_totals || (rules.Has(Rule::kScanAggregates) && !op.Cast<db::LogicalAggregate>().groups.empty()));
  AggregateAnalysis analysis(run.context(), *chain, takes_sums);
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
    if (run.settings().rules.Has(Rule::kScanAggregates) && !data.aggregation->constants.empty()) {
      data.applied_rules.push_back(Rule::kScanAggregates);
    }
  } else {
    run.NoteStop(op, op.GetName(), "it needs more than a plain count, min or max, or the sums of groups");
  }
}

}  // namespace winnow::host
