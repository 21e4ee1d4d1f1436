#include "duckdb/plan_walk.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "duckdb/demand.hpp"
#include "duckdb/errors.hpp"
#include "duckdb/filter_in_scan.hpp"
#include "duckdb/join_filters.hpp"
#include "duckdb/metadata_aggregates.hpp"
#include "duckdb/min_max_columns.hpp"
#include "duckdb/scan_chain.hpp"
#include "duckdb/sorted_runs.hpp"
#include "duckdb/takeover.hpp"

namespace winnow::host {
namespace {

using Operator = db::unique_ptr<db::LogicalOperator>;
using OperatorType = db::LogicalOperatorType;

/// What holds of an operator because of those above it.
struct Place {
  /// Its rows go to the user or a file as they come. Other operators keep the order of a small sort's rows only because
  /// DuckDB gives those to one thread.
  bool is_order_kept = true;
  /// It runs again in each round of a recursive CTE, where a boundary or a filter that is part of the plan would go
  /// stale.
  bool is_repeated = false;

  Place Below(const db::LogicalOperator& op, size_t child) const {
    constexpr auto kKeepingOrder =
        std::to_array({OperatorType::LOGICAL_PROJECTION, OperatorType::LOGICAL_FILTER, OperatorType::LOGICAL_LIMIT,
                       OperatorType::LOGICAL_EXPLAIN, OperatorType::LOGICAL_COPY_TO_FILE,
                       OperatorType::LOGICAL_CREATE_TABLE, OperatorType::LOGICAL_INSERT});
    const bool is_body_of_cte = op.type == OperatorType::LOGICAL_MATERIALIZED_CTE && child == 1;
    const bool is_parted =
        op.type == OperatorType::LOGICAL_COPY_TO_FILE && (!op.Cast<db::LogicalCopyToFile>().partition_columns.empty() ||
                                                          op.Cast<db::LogicalCopyToFile>().per_thread_output);
    return {.is_order_kept =
                is_order_kept && !is_parted && (is_body_of_cte || std::ranges::count(kKeepingOrder, op.type) > 0),
            .is_repeated = is_repeated || op.type == OperatorType::LOGICAL_RECURSIVE_CTE};
  }
};

class PlanWalk {
 public:
  explicit PlanWalk(db::ClientContext& context)
      : context_(context), settings_(Settings::Of(context)), rules_(settings_.rules) {}

  void Walk(Operator& plan, const MaybeDemand& demand, Place place) {
    MoveFilterIntoScan(context_, plan, demand.has_value());
    if (plan->type == OperatorType::LOGICAL_GET) {
      Deliver(plan, demand, place);
    }
    if (plan->children.size() == 1 && plan->type != OperatorType::LOGICAL_PROJECTION &&
        plan->type != OperatorType::LOGICAL_FILTER) {
      MoveFiltersBelow(plan->children[0], DemandBelow(*plan, 0, demand, rules_).has_value());
      LetScanSummarize(context_, *plan);
      if (place.is_order_kept && LeaveSortToScan(context_, plan, demand)) {
        return;
      }
    }
    std::shared_ptr<FeedbackPoint> own;
    for (size_t child = 0; child < plan->children.size(); ++child) {
      const MaybeDemand below = DemandBelow(*plan, child, demand, rules_);
      Walk(plan->children[child], below, place.Below(*plan, child));
      for (const Goal& goal : below ? below->goals : std::vector<Goal>()) {
        if (goal.point->above == plan.get() && goal.point->is_used) {
          InsertFeedback(plan->children[child], *goal.point);
          own = goal.point;
        }
      }
    }
    if (!place.is_repeated) {
      SendJoinFilters(context_, *plan, settings_);
    }
    if (!place.is_repeated && rules_.Has(Rule::kMinMaxColumns)) {
      FeedBackExtremes(context_, *plan);
    }
    if (own && !own->keys_of_groups.empty()) {
      InsertGroupCutoff(plan, *own);
    }
  }

 private:
  /// Does now what the walk would do later, for the rules that look for a scan below projections.
  void MoveFiltersBelow(Operator& plan, bool is_under_demand) {
    MoveFilterIntoScan(context_, plan, is_under_demand);
    if (plan->type == OperatorType::LOGICAL_PROJECTION) {
      MoveFiltersBelow(plan->children[0], is_under_demand);
    }
  }

  /// As many of the goal's first keys as the scan can have columns for.
  std::vector<ScanExpression> KeysFor(const ScanChain& chain, const Goal& goal) const {
    std::vector<ScanExpression> keys;
    for (const SharedExpression& key : goal.keys) {
      ScanExpression on_scan = ScanExpression::Of(key->Copy());
      if (chain.CanHaveColumn(context_, on_scan)) {
        keys.push_back(std::move(on_scan));
      } else {
        break;
      }
    }
    return keys;
  }

  void Deliver(Operator& plan, const MaybeDemand& demand, Place place) {
    const auto chain = ScanChain::From(plan);
    if (!chain) {
      return;
    }
    ScanBindData& data = chain->data();
    data.has_filters =
        chain->scan().table_filters.HasFilters() || chain->scan().dynamic_filters || !data.moved_filters.empty();
    if (!demand) {
      return;
    }
    if (demand->goals.empty()) {
      data.limit = {.count = demand->count,
                    .any_order = !db::Settings::Get<db::PreserveInsertionOrderSetting>(context_)};
    } else if (demand->counts_rows) {
      DeliverTopN(*chain, demand->goals[0], demand->count);
    } else if (rules_.Has(Rule::kTopNFeedback) && !place.is_repeated) {
      DeliverFeedback(*chain, demand->goals);
    }
    data.is_below_operators = demand->is_below_operators && (data.top_n || !data.feedback.empty());
  }

  void DeliverTopN(const ScanChain& chain, const Goal& goal, uint64_t count) const {
    if (const auto keys = KeysFor(chain, goal); !keys.empty()) {
      chain.data().top_n = {.order = goal.order.First(keys.size()),
                            .keys = keys,
                            .count = count,
                            .keeps_ties = !goal.has_all_keys || keys.size() < goal.keys.size()};
    }
  }

  void DeliverFeedback(const ScanChain& chain, const std::vector<Goal>& goals) const {
    std::vector<FeedbackDemand> feedback;
    for (const Goal& goal : goals) {
      feedback.push_back(
          {.boundary = goal.point->boundary, .keys = KeysFor(chain, goal), .needs_no_nulls = goal.needs_no_nulls});
      if (feedback.back().keys.empty()) {
        return;
      }
    }
    chain.data().feedback = std::move(feedback);
    for (const Goal& goal : goals) {
      goal.point->is_used = true;
    }
  }

  db::ClientContext& context_;
  Settings settings_;
  const RuleSet& rules_;
};

/// A secure view's inside is never shown, so a scan stays out of the report until it is seen to lie outside all.
void AdmitToReport(db::LogicalOperator& op, bool is_shown) {
  if (op.type == OperatorType::LOGICAL_GET) {
    SetReported(op.Cast<db::LogicalGet>(), is_shown);
  }
  for (const auto& child : op.children) {
    AdmitToReport(*child, is_shown && op.type != OperatorType::LOGICAL_SECURE_VIEW);
  }
}

}  // namespace

void RegisterPlanWalk(db::DBConfig& config) {
  db::PlannerExtension after_bind;  // This one runs even where the optimizer doesn't.
  after_bind.post_bind_function = [](db::PlannerExtensionInput& /*input*/, db::BoundStatement& statement) {
    if (statement.plan) {
      AdmitToReport(*statement.plan, true);
    }
  };
  db::PlannerExtension::Register(config, after_bind);

  db::OptimizerExtension after_passes;
  after_passes.optimize_function = [](db::OptimizerExtensionInput& input, db::unique_ptr<db::LogicalOperator>& plan) {
    AdmitToReport(*plan, true);  // The passes may have copied scans.
    WithDuckDbErrors([&] { PlanWalk(input.context).Walk(plan, std::nullopt, {}); });
  };
  db::OptimizerExtension::Register(config, after_passes);
}

}  // namespace winnow::host
