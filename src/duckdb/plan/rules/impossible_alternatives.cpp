// The rule `impossible_alternatives` replaces a test that a file's bounds rule out by FALSE, within an OR on several
// tables. Here t is a single file, in which the minimum of ts is 0.
//
//   SELECT id FROM t JOIN d USING (k) WHERE t.ts < 0 OR d.name = 'x'
//
//   Before                                              After
//   JOIN t.k = d.k AND (t.ts < 0 OR d.name = 'x')       JOIN t.k = d.k
//     SCAN t                                              SCAN t
//     SCAN d                                              SCAN d, filter name = 'x'
//
// The rule runs before DuckDB's passes. Those then simplify the OR, and push what is left of it into the scan.

#include "duckdb/plan/rules/impossible_alternatives.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "duckdb/bind/column_statistics.hpp"
#include "duckdb/expressions/conditions.hpp"
#include "duckdb/plan/logical_operators.hpp"
#include "duckdb/scan/scan_function.hpp"
#include "duckdb/tables/table_of_scan.hpp"
#include "prune/judge.hpp"
#include "scan/skip/computed_zone.hpp"

namespace winnow::host {
namespace {

/// Remembers the scans whose bounds this rule has relied on, as they were before DuckDB's passes copied them.
struct JudgedFiles final : db::ClientContextState {
  static std::vector<ScanBindData>& Of(db::ClientContext& context) {
    return context.registered_state->GetOrCreate<JudgedFiles>("winnow_judged_files")->scans;
  }

  using db::ClientContextState::QueryEnd;
  void QueryEnd() override { scans.clear(); }

  std::vector<ScanBindData> scans;
};

class OneColumnZone final : public Zone {
 public:
  explicit OneColumnZone(ColumnBounds bounds) : bounds_(std::move(bounds)) {}

  ColumnBounds Bounds(size_t /*column*/) const override { return bounds_; }

 private:
  ColumnBounds bounds_;
};

const std::string& PathOfOnlyFile(const ScanBindData& data) { return data.list->files.front().path; }

std::vector<const db::BoundColumnRefExpression*> ReferencesIn(const db::Expression& expression) {
  std::vector<const db::BoundColumnRefExpression*> references;
  db::ExpressionIterator::VisitExpression<db::BoundColumnRefExpression>(
      expression, [&](const db::BoundColumnRefExpression& reference) { references.push_back(&reference); });
  return references;
}

bool SpansTables(const db::Expression& condition) {
  const auto references = ReferencesIn(condition);
  return std::ranges::any_of(references, [&](const auto* reference) {
    return reference->Binding().table_index != references.front()->Binding().table_index;
  });
}

/// Returns the column that a test uses, or null unless there is exactly one and the judge can compare its values.
const db::BoundColumnRefExpression* OnlyColumnIn(const db::Expression& test) {
  const auto references = ReferencesIn(test);
  const bool is_one = std::ranges::all_of(references, [&](const auto* reference) {
    return reference->Binding() == references.front()->Binding() && reference->Depth() == 0 && IsOrdered(*reference);
  });
  return is_one && !references.empty() ? references.front() : nullptr;
}

/// DuckDB has not folded constants yet, and until it does nearly every literal lies within a cast.
void FoldConstants(db::ClientContext& context, ExpressionPtr& expression) {
  db::Value value;
  if (expression->IsFoldable() && db::ExpressionExecutor::TryEvaluateScalar(context, *expression, value)) {
    expression = db::make_uniq<db::BoundConstantExpression>(std::move(value));
  } else {
    db::ExpressionIterator::EnumerateChildren(*expression,
                                              [&](ExpressionPtr& child) { FoldConstants(context, child); });
  }
}

bool IsNeverTrue(db::ClientContext& context, ExpressionPtr test, const ScanBindData& data,
                 const db::ColumnIndex& column) {
  FoldConstants(context, test);
  ScanExpression on_column = ScanExpression::Of(std::move(test));
  on_column.columns = {0};
  ScanColumns columns(context, *TableOfScan(context, data, {column}), data.settings.rules);
  const Predicate predicate = ToPredicate(on_column, columns);

  ColumnBounds bounds = BoundsInOnlyFile(data, column);
  bounds.may_have_nulls = true;  // An outer join between the scan and the filter may add NULLs.
  const OneColumnZone zone(std::move(bounds));
  return Judge(predicate, ComputedZone(columns.columns(), zone)) == Verdict::kNone;
}

/// Under nothing but ANDs and ORs, a test that is NULL keeps the same rows as one that is false.
void FalsifyImpossibleTests(db::ClientContext& context, ExpressionPtr& condition, db::LogicalOperator& input) {
  if (As<db::BoundConjunctionExpression>(*condition) != nullptr) {
    db::ExpressionIterator::EnumerateChildren(
        *condition, [&](ExpressionPtr& part) { FalsifyImpossibleTests(context, part, input); });
    return;
  }
  const auto* reference = OnlyColumnIn(*condition);
  if (reference == nullptr || condition->IsVolatile() || condition->HasParameter()) {
    return;
  }
  const auto [scan, binding] = ScanBehind(input, reference->Binding());
  ScanBindData* data = scan == nullptr ? nullptr : AsWinnowScan(*scan);
  if (data == nullptr || !data->only_file) {
    return;
  }
  if (MayPlanByBounds(*data) && IsNeverTrue(context, condition->Copy(), *data, scan->GetColumnIndex(binding)) &&
      TieToOnlyFile(context, *data)) {
    condition = db::make_uniq<db::BoundConstantExpression>(db::Value::BOOLEAN(false));
    JudgedFiles::Of(context).push_back(*data);
  }
}

}  // namespace

void DropImpossibleAlternatives(const RuleRun& run, db::LogicalOperator& plan) {
  db::ClientContext& context = run.context();
  JudgedFiles::Of(context).clear();
  ForEachOperator(plan, [&](db::LogicalOperator& op) {
    if (op.type != db::LogicalOperatorType::LOGICAL_FILTER) {
      return;
    }
    for (ExpressionPtr& condition : op.expressions) {
      if (condition->GetExpressionType() == db::ExpressionType::CONJUNCTION_OR && SpansTables(*condition)) {
        FalsifyImpossibleTests(context, condition, *op.children[0]);
      }
    }
  });
}

void TieScansToJudgedFiles(const RuleRun& run, db::LogicalOperator& plan) {
  const auto judged = std::exchange(JudgedFiles::Of(run.context()), {});
  ForEachScan(plan, [&](db::LogicalGet& scan) {
    ScanBindData* data = AsWinnowScan(scan);
    for (const ScanBindData& original : judged) {
      if (data != nullptr && data->only_file && PathOfOnlyFile(*data) == PathOfOnlyFile(original)) {
        data->only_file = original.only_file;
        data->tied_file = original.tied_file;
        run.NoteApplied(*data);
      }
    }
  });
}

}  // namespace winnow::host
