// The rule `filter_in_scan` moves a filter that DuckDB has left above a scan into it.
//
//   SELECT v FROM t WHERE id < 10 OR ts > 19000 LIMIT 5
//
//   Before                              After
//   LIMIT 5                             LIMIT 5
//     FILTER id < 10 OR ts > 19000        SCAN t, filter id < 10 OR ts > 19000, limit 5
//       SCAN t
//
// The scan can now skip by the filter. With the FILTER gone, the LIMIT's demand reaches the scan too.

#include "duckdb/plan/rules/filter_in_scan.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "duckdb/expressions/conditions.hpp"
#include "duckdb/plan/logical_operators.hpp"
#include "duckdb/scan/scan_function.hpp"
#include "duckdb/tables/table_of_scan.hpp"

namespace winnow::host {
namespace {

/// DuckDB compares a row with each entry of an IN list in turn. For a longer list than this that the core can't test
/// itself, DuckDB's hash join is the better way, and stays.
constexpr size_t kLongestListForDuckDb = 128;

/// Whether an index may have a computed column as a key. Only its files say of which column a key is.
bool MayBeKey(const ScanColumn& column, const index::Index* index) {
  const auto has_key = [&](const index::StoredSegment& stored) {
    return std::ranges::any_of(stored.segment->head().postings, [&](const index::PostingSection& section) {
      return section.kind == index::SectionKind::kKeys && section.transform.Serves(column.derivation->transform);
    });
  };
  return index != nullptr && column.derivation && std::ranges::any_of(index->segments, has_key);
}

/// DuckDB rewrites an IN list of five or more constants as a mark join with a table of them.
db::LogicalComparisonJoin* AsInListJoin(db::LogicalOperator& op) {
  if (op.type != OperatorType::LOGICAL_COMPARISON_JOIN || op.children[1]->type != OperatorType::LOGICAL_CHUNK_GET) {
    return nullptr;
  }
  auto& join = op.Cast<db::LogicalComparisonJoin>();
  const auto& constants = *op.children[1]->Cast<db::LogicalColumnDataGet>().collection;
  const bool is_in = join.join_type == db::JoinType::MARK && join.conditions.size() == 1 &&
                     join.conditions[0].IsComparison() &&
                     join.conditions[0].GetComparisonType() == db::ExpressionType::COMPARE_EQUAL &&
                     join.conditions[0].GetRHS().GetExpressionClass() == db::ExpressionClass::BOUND_COLUMN_REF;
  return is_in && constants.ColumnCount() == 1 && constants.Count() > 0 && !constants.Types()[0].IsNested() ? &join
                                                                                                            : nullptr;
}

ExpressionPtr InListOf(const db::LogicalComparisonJoin& join) {
  auto in = db::make_uniq<db::BoundOperatorExpression>(db::ExpressionType::COMPARE_IN, db::LogicalType::BOOLEAN);
  in->GetChildrenMutable().push_back(join.conditions[0].GetLHS().Copy());
  for (const auto& row : join.children[1]->Cast<db::LogicalColumnDataGet>().collection->Rows()) {
    in->GetChildrenMutable().push_back(db::make_uniq<db::BoundConstantExpression>(row.GetValue(0)));
  }
  return in;
}

/// DuckDB doesn't see the moved filters, so this keeps it from copying the scan or taking it for an unfiltered one.
void MarkAsFiltering(db::LogicalGet& scan, bool is_under_demand) {
  ForbidCopies(scan);
  // DuckDB gives a LIMIT over a scan with no filter just one thread, so the scan gets a filter that is always true.
  if (is_under_demand && !scan.table_filters.HasFilters()) {
    auto always =
        db::CreateOptionalFilterExpression(db::make_uniq<db::BoundConstantExpression>(db::Value::BOOLEAN(true)),
                                           scan.GetColumnType(scan.GetColumnIds().front()));
    scan.table_filters.PushFilter(db::ProjectionIndex(0), db::make_uniq<db::ExpressionFilter>(std::move(always)));
  }
}

/// One attempt to move a FILTER's conditions. It changes the FILTER only once all of them are sure to move.
class Move {
 public:
  Move(const RuleRun& run, Operator& filter, bool clears_way_for_demand)
      : run_(run), context_(run.context()), filter_(filter), clears_way_for_demand_(clears_way_for_demand) {}

  void Try() {
    Operator* input = &filter_->children[0];
    while (db::LogicalComparisonJoin* join = AsInListJoin(**input)) {
      joins_.push_back(join);
      input = &join->children[0];
    }
    db::LogicalGet* scan = FindScan(*input);
    ScanBindData* data = scan == nullptr ? nullptr : AsWinnowScan(*scan);
    if (data == nullptr) {
      return;
    }
    if (!FindOutputs(**input)) {
      Stop("the query also uses the result of its IN list");
      return;
    }
    ScanColumns columns(context_, *TableOfScan(context_, *data, scan->GetColumnIds()), data->settings.rules);
    std::vector<ScanExpression> moved;
    for (const ExpressionPtr& condition : filter_->expressions) {
      auto filter = InTermsOfScan(condition->Copy(), columns, data->index.get());
      if (!filter) {
        return;
      }
      moved.push_back(std::move(*filter));
    }
    data->moved_filters.insert(data->moved_filters.end(), moved.begin(), moved.end());
    run_.NoteApplied(*data);
    MarkAsFiltering(*scan, clears_way_for_demand_);
    Commit(std::move(*input));
  }

 private:
  /// The conditions move together or not at all, so what stops one stops them all.
  std::nullopt_t Stop(const char* reason) const {
    for (const ExpressionPtr& condition : filter_->expressions) {
      run_.NoteStop(*filter_, *condition, reason);
    }
    return std::nullopt;
  }

  db::LogicalGet* FindScan(Operator& op) {
    MoveFilterIntoScan(run_, op, clears_way_for_demand_);
    if (op->type == OperatorType::LOGICAL_PROJECTION && !NumbersRows(*op)) {
      projections_.push_back(&op->Cast<db::LogicalProjection>());
    } else if (op->type != OperatorType::LOGICAL_FILTER || !op->expressions.empty()) {
      return op->type == OperatorType::LOGICAL_GET ? &op->Cast<db::LogicalGet>() : nullptr;
    }
    return FindScan(op->children[0]);
  }

  /// Finds the FILTER's output columns among those of `input`. Returns false if one is the mark of an IN list's join.
  bool FindOutputs(db::LogicalOperator& input) {
    const auto available = input.GetColumnBindings();
    return std::ranges::all_of(filter_->GetColumnBindings(), [&](const db::ColumnBinding& output) {
      outputs_.emplace_back(std::ranges::find(available, output) - available.begin());
      return outputs_.back() < available.size();
    });
  }

  /// Inlines the IN lists and projections into a condition. Returns nothing if the condition is to stay where it is.
  std::optional<ScanExpression> InTermsOfScan(ExpressionPtr condition, ScanColumns& columns,
                                              const index::Index* index) const {
    size_t longest_list = 0;
    for (const db::LogicalComparisonJoin* join : joins_) {
      Substitute(condition, join->mark_index, [&](const db::BoundColumnRefExpression& /*mark*/) {
        ExpressionPtr in = InListOf(*join);
        longest_list = std::max(longest_list, in->Cast<db::BoundOperatorExpression>().GetChildren().size() - 1);
        return in;
      });
    }
    bool computes_twice = false;
    size_t repeated_nodes = 0;  // Only the further copies of a source make the filter larger than the plan was.
    for (const db::LogicalProjection* projection : projections_) {
      std::unordered_set<const db::Expression*> used;
      Substitute(condition, projection->table_index, [&](const db::BoundColumnRefExpression& reference) {
        const db::Expression& source = *projection->expressions[reference.Binding().column_index];
        computes_twice |= source.GetExpressionClass() != db::ExpressionClass::BOUND_COLUMN_REF;
        repeated_nodes += used.insert(&source).second ? 0 : CountNodes(source) - 1;
        return repeated_nodes > kMaxInlinedNodes ? reference.Copy() : source.Copy();
      });
      if (repeated_nodes > kMaxInlinedNodes) {
        return Stop("the expressions of the views below it are too large to copy");
      }
    }
    // A volatile filter, such as one on random(), has no answer for a zone, nor the same one twice for a row.
    if (condition->IsVolatile()) {
      return Stop("part of its WHERE clause is volatile");
    }
    ScanExpression filter = ScanExpression::Of(std::move(condition));
    const Predicate predicate = ToPredicate(filter, columns);
    const ScanColumn* tested = predicate.test() != nullptr ? &columns.columns()[predicate.test()->column] : nullptr;
    if (tested != nullptr && MayBeKey(*tested, index)) {
      return filter;
    }
    const bool has_kernel = tested != nullptr && tested->is_decoded();
    const bool is_list_for_duckdb = longest_list > 0 && !has_kernel;
    bool can_skip = false;
    predicate.ForEachTest([&](const ColumnTest& test) { can_skip |= columns.HasBounds(test.column); });
    if (is_list_for_duckdb && longest_list > kLongestListForDuckDb) {
      return Stop("DuckDB tests so long an IN list on an expression faster");
    }
    if ((computes_twice || is_list_for_duckdb) && !can_skip && !clears_way_for_demand_) {
      return Stop("it has no range, and would cost more there");
    }
    return filter;
  }

  void Commit(Operator input) {
    auto& filter = filter_->Cast<db::LogicalFilter>();
    if (input->type != OperatorType::LOGICAL_GET) {
      filter.expressions.clear();
      filter.projection_map = std::move(outputs_);
      filter.children[0] = std::move(input);
      return;
    }
    // The scan needn't deliver the columns that only the filter used.
    auto& scan = input->Cast<db::LogicalGet>();
    const auto available = scan.GetColumnBindings();
    scan.projection_ids.clear();
    for (const db::ProjectionIndex output : outputs_) {
      scan.projection_ids.push_back(available[output].column_index);
    }
    if (filter.has_estimated_cardinality) {
      scan.SetEstimatedCardinality(filter.estimated_cardinality);
    }
    filter_ = std::move(input);
  }

  const RuleRun& run_;
  db::ClientContext& context_;
  Operator& filter_;
  bool clears_way_for_demand_;
  std::vector<const db::LogicalComparisonJoin*> joins_;
  std::vector<const db::LogicalProjection*> projections_;
  db::vector<db::ProjectionIndex> outputs_;
};

}  // namespace

void MoveFilterIntoScan(const RuleRun& run, Operator& plan, bool clears_way_for_demand) {
  if (plan->type == OperatorType::LOGICAL_FILTER && !plan->expressions.empty()) {
    Move(run, plan, clears_way_for_demand).Try();
  }
}

void AddFilterToScan(db::LogicalGet& scan, ScanExpression filter) {
  AsWinnowScan(scan)->moved_filters.push_back(std::move(filter));
  MarkAsFiltering(scan, /*is_under_demand=*/false);
}

}  // namespace winnow::host
