#include "duckdb/plan/plan_walk.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <string>
#include <utility>

#include "duckdb/operators/group_limit_operator.hpp"
#include "duckdb/operators/group_pruning_operator.hpp"
#include "duckdb/plan/demand.hpp"
#include "duckdb/plan/rules/filter_below_groups.hpp"
#include "duckdb/plan/rules/filter_in_scan.hpp"
#include "duckdb/plan/rules/join_filters.hpp"
#include "duckdb/plan/rules/metadata_aggregates.hpp"
#include "duckdb/plan/rules/min_max_columns.hpp"
#include "duckdb/plan/rules/planner_statistics.hpp"
#include "duckdb/plan/rules/rank_filter.hpp"
#include "duckdb/plan/rules/sorted_runs.hpp"
#include "duckdb/plan/rules/window_limits.hpp"
#include "duckdb/plan/scan_chain.hpp"

namespace winnow::host {
namespace {

using Operator = db::unique_ptr<db::LogicalOperator>;
using OperatorType = db::LogicalOperatorType;

bool HasSeveralWindows(const db::LogicalOperator& op) {
  const auto differ = [](const ExpressionPtr& a, const ExpressionPtr& b) {
    return !a->Cast<db::BoundWindowExpression>().KeysAreCompatible(b->Cast<db::BoundWindowExpression>());
  };
  return op.type == OperatorType::LOGICAL_WINDOW &&
         std::ranges::adjacent_find(op.expressions, differ) != op.expressions.end();
}

/// What holds of an operator because of those above it.
struct Place {
  /// Its rows go to the user or a file as they come. Other operators keep the order of a small sort's rows only because
  /// DuckDB gives those to one thread.
  bool is_order_kept = true;
  /// It runs again in each round of a recursive CTE, where a boundary or a filter that is part of the plan would go
  /// stale.
  bool is_repeated = false;
  bool is_under_several_windows = false;
  std::optional<Rule> window_rule = {};  ///< The one by which the nearest window above uses only some of its rows.
  std::string top_n_stopped_at = {};     ///< The operator above that a top-N couldn't pass, under `winnow_trace`.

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
            .is_repeated = is_repeated || op.type == OperatorType::LOGICAL_RECURSIVE_CTE,
            .is_under_several_windows = is_under_several_windows || HasSeveralWindows(op),
            .window_rule = window_rule,
            .top_n_stopped_at = top_n_stopped_at};
  }
};

class PlanWalk {
 public:
  explicit PlanWalk(db::ClientContext& context)
      : context_(context), settings_(Settings::Of(context)), rules_(settings_.rules) {}

  void Walk(Operator& plan, const MaybeDemand& demand, Place place) {
    MoveFilterIntoScan(context_, plan, demand.has_value());
    if (settings_.traces) {
      NoteObstacles(*plan, demand, place);
    }
    if (plan->type == OperatorType::LOGICAL_GET) {
      Deliver(plan, demand, place);
    }
    if (settings_.is_enabled && !place.is_repeated) {
      LookForBestRowsBelow(*plan);
    }
    if (plan->children.size() == 1 && plan->type != OperatorType::LOGICAL_PROJECTION &&
        plan->type != OperatorType::LOGICAL_FILTER) {
      MoveFiltersBelow(plan->children[0], DemandBelow(*plan, 0, demand, rules_).has_value());
      PushAggregateIntoScan(context_, *plan);
      if (place.is_order_kept && LeaveSortToScan(context_, plan, demand)) {
        return;
      }
    }
    std::shared_ptr<FeedbackPoint> own;
    for (size_t child = 0; child < plan->children.size(); ++child) {
      const MaybeDemand below = DemandBelow(*plan, child, demand, rules_);
      if (!below && !place.is_repeated && WalkForBestRows(*plan, place.Below(*plan, child))) {
        continue;
      }
      Walk(plan->children[child], below, place.Below(*plan, child));
      for (const Ordering& ordering : below ? below->orderings : std::vector<Ordering>()) {
        if (ordering.point->above == plan.get() && ordering.point->is_used) {
          InsertFeedback(plan->children[child], *ordering.point);
          own = ordering.point;
        }
      }
    }
    BoundBuildKey(context_, *plan);
    if (!place.is_repeated) {
      SendFindingsDown(*plan);
    }
    if (own && !own->keys_of_groups.empty()) {
      InsertGroupPruning(plan, *own);
    }
  }

 private:
  /// Tells the scans below of a filter or a top-N that gets no further than this operator.
  void NoteObstacles(db::LogicalOperator& op, const MaybeDemand& demand, Place& place) const {
    if (const auto chain = op.type == OperatorType::LOGICAL_FILTER ? ScanChain::From(op.children[0]) : std::nullopt) {
      for (const ExpressionPtr& condition : op.expressions) {
        chain->data().filters_above.push_back(condition->ToString());
      }
    }
    const bool has_top_n = (demand && !demand->orderings.empty()) || op.type == OperatorType::LOGICAL_TOP_N;
    const auto passes_to = [&](size_t child) { return DemandBelow(op, child, demand, rules_).has_value(); };
    if (has_top_n && !op.children.empty() &&
        std::ranges::none_of(std::views::iota(size_t{0}, op.children.size()), passes_to)) {
      place.top_n_stopped_at = db::LogicalOperatorToString(op.type);
    }
  }

  /// What an operator learns while it runs: a join's keys, or the extremes so far.
  void SendFindingsDown(db::LogicalOperator& op) {
    SendJoinFilters(context_, op, settings_);
    if (rules_.Has(Rule::kMinMaxColumns)) {
      FeedBackExtremes(context_, op);
    }
  }

  /// Notes what a filter or a limit leaves of a window's rows, for when the walk gets there.
  void LookForBestRowsBelow(db::LogicalOperator& op) {
    const bool is_filter = op.type == OperatorType::LOGICAL_FILTER;
    if (is_filter && rules_.Has(Rule::kFilterBelowGroups)) {
      CopyFilterBelowGroups(context_, op);
    }
    std::optional<WindowLimit> found;
    if (is_filter && rules_.Has(Rule::kGroupLimit)) {
      found = LimitOfRankFilter(op, settings_.largest_group_limit);
    } else if (!window_ahead_ && rules_.Has(Rule::kWindowLimit)) {
      found = LimitOutsideWindow(op, settings_.largest_group_limit);
    }
    if (found && (!window_ahead_ || found->rows.count < window_ahead_->rows.count)) {
      window_ahead_ = std::move(found);
    }
  }

  /// Walks the input of an operator that uses only the best rows of each group. Returns false if it is none.
  bool WalkForBestRows(db::LogicalOperator& op, Place place) {
    const bool is_ahead = window_ahead_ && window_ahead_->window == &op;
    auto window = is_ahead ? std::exchange(window_ahead_, std::nullopt) : std::nullopt;
    std::vector<BestRows> best;
    if (window) {
      place.window_rule = window->rule;
      best.push_back(std::move(window->rows));
    } else if (settings_.is_enabled) {
      best = BestRowsOfGrouping(op);
    }
    const auto is_too_large = [&](const BestRows& rows) { return rows.count > settings_.largest_group_limit; };
    if (best.empty() || std::ranges::any_of(best, is_too_large)) {
      return false;
    }
    Operator& input = op.children[0];
    const MaybeDemand demand = DemandFor(context_, op, best, rules_);
    Walk(input, demand, place);
    for (size_t i = 0; i < best.size(); ++i) {
      FeedbackPoint* point = demand && demand->orderings[i].point->is_used ? demand->orderings[i].point.get() : nullptr;
      if (point != nullptr && point->boundary) {
        InsertFeedback(input, *point);
      }
      if (window) {
        InsertGroupLimit(input, std::move(best[i]), point == nullptr ? nullptr : point->group_boundaries);
      } else if (point != nullptr) {
        InsertGroupFeedback(input, std::move(best[i]), point->group_boundaries);
      }
    }
    return true;
  }

  /// Does now what the walk would do later, for the rules that look for a scan below projections.
  void MoveFiltersBelow(Operator& plan, bool is_under_demand) {
    MoveFilterIntoScan(context_, plan, is_under_demand);
    if (plan->type == OperatorType::LOGICAL_PROJECTION) {
      MoveFiltersBelow(plan->children[0], is_under_demand);
    }
  }

  /// As many of the first keys as the scan can have columns for.
  std::vector<ScanExpression> KeysFor(const ScanChain& chain, const std::vector<SharedExpression>& wanted) const {
    std::vector<ScanExpression> keys;
    for (const SharedExpression& key : wanted) {
      ScanExpression on_scan = ScanExpression::Of(key->Copy());
      if (chain.CanHaveColumn(context_, on_scan)) {
        keys.push_back(std::move(on_scan));
      } else {
        break;
      }
    }
    return keys;
  }

  void Deliver(Operator& plan, const MaybeDemand& demand, const Place& place) {
    const auto chain = ScanChain::From(plan);
    if (!chain) {
      return;
    }
    ScanBindData& data = chain->data();
    data.has_filters =
        chain->scan().table_filters.HasFilters() || chain->scan().dynamic_filters || !data.moved_filters.empty();
    data.offers_partitions = !place.is_under_several_windows;
    data.top_n_stopped_at = place.top_n_stopped_at;
    if (place.window_rule) {
      data.rules_above.push_back(*place.window_rule);
    }
    if (!demand) {
      return;
    }
    if (demand->orderings.empty()) {
      data.limit = {.count = demand->count,
                    .any_order = !db::Settings::Get<db::PreserveInsertionOrderSetting>(context_)};
    } else if (demand->counts_rows) {
      DeliverTopN(*chain, demand->orderings[0], demand->count);
    } else if ((demand->orderings[0].point->group_boundaries || rules_.Has(Rule::kTopNFeedback)) &&
               !place.is_repeated) {
      DeliverFeedback(*chain, demand->orderings);
    }
    if (!demand->orderings.empty() && !data.top_n && data.feedback.empty()) {
      data.top_n_stopped_at = db::LogicalOperatorToString(plan->type);
    }
    data.is_below_operators = demand->is_below_operators && (data.top_n || !data.feedback.empty());
  }

  void DeliverTopN(const ScanChain& chain, const Ordering& ordering, uint64_t count) const {
    if (const auto keys = KeysFor(chain, ordering.keys); !keys.empty()) {
      chain.data().top_n = {.order = ordering.order.First(keys.size()),
                            .keys = keys,
                            .count = count,
                            .keeps_ties = !ordering.has_all_keys || keys.size() < ordering.keys.size()};
    }
  }

  void DeliverFeedback(const ScanChain& chain, const std::vector<Ordering>& orderings) const {
    std::vector<FeedbackDemand> feedback;
    for (const Ordering& ordering : orderings) {
      std::vector<SharedExpression> groups(ordering.groups.size());
      std::ranges::transform(ordering.groups, groups.begin(),
                             [](const auto& key) { return WithoutWidening(key.get())->Copy(); });
      feedback.push_back({.boundary = ordering.point->boundary,
                          .keys = KeysFor(chain, ordering.keys),
                          .needs_no_nulls = ordering.needs_no_nulls,
                          .groups = ordering.point->group_boundaries,
                          .group_keys = KeysFor(chain, groups),
                          .is_for_window = ordering.point->above->type == OperatorType::LOGICAL_WINDOW,
                          .is_for_sort = ordering.point->above->type == OperatorType::LOGICAL_TOP_N ||
                                         ordering.point->above->type == OperatorType::LOGICAL_ORDER_BY});
      if (feedback.back().keys.empty() || feedback.back().group_keys.size() < ordering.groups.size()) {
        return;
      }
    }
    chain.data().feedback = std::move(feedback);
    for (const Ordering& ordering : orderings) {
      ordering.point->is_used = true;
    }
  }

  db::ClientContext& context_;
  Settings settings_;
  const RuleSet& rules_;
  std::optional<WindowLimit> window_ahead_;  ///< The walk goes straight down to it.
};

}  // namespace

void WalkPlan(db::ClientContext& context, Operator& plan) { PlanWalk(context).Walk(plan, std::nullopt, {}); }

}  // namespace winnow::host
