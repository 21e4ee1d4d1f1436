#include "duckdb/plan/plan_hooks.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "duckdb/bind/takeover.hpp"
#include "duckdb/errors.hpp"
#include "duckdb/plan/logical_operators.hpp"
#include "duckdb/plan/plan_walk.hpp"
#include "duckdb/plan/rules/impossible_alternatives.hpp"
#include "duckdb/plan/rules/inline_cte.hpp"
#include "duckdb/plan/rules/wide_rows.hpp"
#include "duckdb/plan/signed_zeros.hpp"
#include "duckdb/scan/scan_function.hpp"
#include "duckdb/vectors/variants.hpp"

namespace winnow::host {
namespace {

/// Set while this thread makes a plan that is to be written out and not run. What Winnow adds to a plan is shared
/// between running operators, and has no serial form.
thread_local bool is_plan_for_export = false;

/// Wraps `json_serialize_plan` so that it sets `is_plan_for_export`.
void WatchPlanExport(db::DatabaseInstance& database) {
  db::ExtensionLoader loader(database, "winnow");
  auto entry = loader.TryGetFunction("json_serialize_plan");
  if (!entry) {
    return;
  }
  entry->Cast<db::ScalarFunctionCatalogEntry>().functions.ApplyToFunctions([](db::ScalarFunction& function) {
    function.SetFunctionCallback(
        [serialize = function.GetFunctionCallback()](db::DataChunk& sql, db::ExpressionState& state, db::Vector& out) {
          struct Restore {
            ~Restore() { is_plan_for_export = before; }
            bool before;
          } const restore{std::exchange(is_plan_for_export, true)};
          serialize(sql, state, out);
        });
  });
}

struct JsonLoadCallback final : db::ExtensionCallback {
  void OnExtensionLoaded(db::DatabaseInstance& database, const std::string& name) override {
    if (name == "json") {
      WatchPlanExport(database);
    }
  }
};

/// A secure view's inside is never shown, so a scan stays out of the report until it is seen to lie outside all.
void AdmitToReport(db::LogicalOperator& op, bool is_shown) {
  if (op.type == db::LogicalOperatorType::LOGICAL_GET) {
    SetReported(op.Cast<db::LogicalGet>(), is_shown);
  }
  for (const auto& child : op.children) {
    AdmitToReport(*child, is_shown && op.type != db::LogicalOperatorType::LOGICAL_SECURE_VIEW);
  }
}

/// A statement that writes may remove or add files in the very folders that it reads, before its scans start.
void ListNowIfWriting(db::ClientContext& context, db::LogicalOperator& plan) {
  using enum db::LogicalOperatorType;
  constexpr auto kWriting = std::to_array(
      {LOGICAL_COPY_TO_FILE, LOGICAL_CREATE_TABLE, LOGICAL_INSERT, LOGICAL_UPDATE, LOGICAL_DELETE, LOGICAL_MERGE_INTO});
  bool writes = false;
  ForEachOperator(plan, [&](const db::LogicalOperator& op) { writes |= std::ranges::count(kWriting, op.type) > 0; });
  ForEachScan(plan, [&](db::LogicalGet& scan) {
    if (ScanBindData* data = AsWinnowScan(scan); writes && data != nullptr && data->tree) {
      data->list = std::exchange(data->tree, nullptr)->ListAll(context);
    }
  });
}

/// Returns why the plan needs DuckDB's own reader, or an empty string. The results of `stats` and of a one-argument
/// `bitstring_agg` are made of the statistics which that reader gives the planner.
std::string FindNeedForStockStatistics(db::LogicalOperator& plan) {
  std::string function;
  const auto look_at = [&](const ExpressionPtr* expression) {
    const auto* aggregate = As<db::BoundAggregateExpression>(**expression);
    const auto* window = As<db::BoundWindowExpression>(**expression);
    const bool is_in_window = window != nullptr && window->AggregateFunction() &&
                              window->AggregateFunction()->GetName() == "bitstring_agg" &&
                              window->GetChildren().size() == 1;
    if (is_in_window || (aggregate != nullptr && aggregate->Function().GetName() == "bitstring_agg" &&
                         aggregate->GetChildren().size() == 1)) {
      function = "bitstring_agg";
    } else if (Calls(**expression, "stats")) {
      function = "stats";
    }
  };
  ForEachOperator(
      plan, [&](const db::LogicalOperator& op) { db::LogicalOperatorVisitor::EnumerateExpressions(op, look_at); });
  return function.empty() ? "" : "the query calls " + function + ", which needs DuckDB's own statistics";
}

void KeepVariantsShredded(db::LogicalOperator& op) {
  db::LogicalOperatorVisitor::EnumerateExpressions(op, [](ExpressionPtr* each) { KeepVariantPathsShredded(**each); });
  if (op.type == db::LogicalOperatorType::LOGICAL_GET) {
    for (auto& entry : op.Cast<db::LogicalGet>().table_filters) {
      KeepVariantPathsShredded(*entry.Filter().Cast<db::ExpressionFilter>().expr);
    }
  }
}

/// DuckDB's optimizer would rely on the constraints of a scan's table, which no writer has to keep.
void ForgetTables(db::LogicalOperator& plan) {
  ForEachScan(plan, [](db::LogicalGet& scan) {
    if (ScanBindData* data = AsWinnowScan(scan); data != nullptr && data->described) {
      data->described = nullptr;
      scan.function.get_table_entry = nullptr;
    }
  });
}

/// This hook runs even if the optimizer is switched off.
void AfterBind(db::PlannerExtensionInput& input, db::BoundStatement& statement) {
  if (statement.plan) {
    ForgetTables(*statement.plan);
    AdmitToReport(*statement.plan, true);
    WithDuckDbErrors([&] { ListNowIfWriting(input.context, *statement.plan); });
  }
}

void BeforePasses(db::OptimizerExtensionInput& input, db::unique_ptr<db::LogicalOperator>& plan) {
  WithDuckDbErrors([&] {
    LeaveScansToDuckDb(input.context, *plan,
                       is_plan_for_export ? "its plan is to be serialized" : FindNeedForStockStatistics(*plan));
    if (!is_plan_for_export) {
      const RuleRunner runner(input.optimizer);
      runner.Run(Rule::kImpossibleAlternatives, DropImpossibleAlternatives, *plan);
      runner.Run(Rule::kInlineCte, InlineCtes, *plan);
      runner.Run(Rule::kGroupLimit, SpareWideRowsTheAggregate, *plan);
    }
  });
}

void AfterPasses(db::OptimizerExtensionInput& input, db::unique_ptr<db::LogicalOperator>& plan) {
  LeaveScansToDuckDb(input.context, *plan, "");
  if (is_plan_for_export) {
    return;
  }
  // The passes may have copied scans, and a copy is bound afresh.
  AdmitToReport(*plan, true);
  WithDuckDbErrors([&] {
    ListNowIfWriting(input.context, *plan);
    const RuleRunner runner(input.optimizer);
    runner.Run(Rule::kImpossibleAlternatives, TieScansToJudgedFiles, *plan);
    if (runner.settings().is_enabled) {
      ForEachOperator(*plan, KeepVariantsShredded);
    }
    WalkPlan(runner, plan);
    KeepSignsOfZeros(input.optimizer, plan);
  });
}

}  // namespace

void RegisterPlanHooks(db::DatabaseInstance& database) {
  db::DBConfig& config = db::DBConfig::GetConfig(database);
  db::PlannerExtension planner;
  planner.post_bind_function = AfterBind;
  db::PlannerExtension::Register(config, planner);

  db::OptimizerExtension optimizer;
  optimizer.pre_optimize_function = BeforePasses;
  optimizer.optimize_function = AfterPasses;
  db::OptimizerExtension::Register(config, optimizer);

  WatchPlanExport(database);
  db::ExtensionCallback::Register(config, db::make_shared_ptr<JsonLoadCallback>());
}

}  // namespace winnow::host
