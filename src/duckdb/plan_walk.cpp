#include "duckdb/plan_walk.hpp"

#include <limits>
#include <optional>

#include "duckdb/filter_in_scan.hpp"
#include "duckdb/scan_function.hpp"
#include "duckdb/takeover.hpp"
#include "duckdb/type_map.hpp"

namespace winnow::host {
namespace {

using OperatorType = db::LogicalOperatorType;

/// The operator above uses only the first `count` rows: in the order of `key`, or as they come.
struct Demand {
  struct Key {
    db::ColumnBinding column;
    bool descending = false;
    bool nulls_first = false;
    bool has_further_keys = false;
  };

  uint64_t count = 0;
  std::optional<Key> key = {};
};

std::optional<db::ColumnBinding> AsColumn(const db::Expression& expression) {
  if (expression.GetExpressionClass() != db::ExpressionClass::BOUND_COLUMN_REF) {
    return std::nullopt;
  }
  return expression.Cast<db::BoundColumnRefExpression>().Binding();
}

std::optional<Demand> FirstRows(uint64_t limit, uint64_t offset) {
  uint64_t count = 0;
  const bool is_no_limit =
      __builtin_add_overflow(limit, offset, &count) || count >= std::numeric_limits<int64_t>::max();
  return is_no_limit || limit == 0 ? std::nullopt : std::optional(Demand{.count = count});
}

std::optional<Demand> OfLimit(const db::LogicalLimit& limit) {
  const bool has_offset = limit.offset_val.Type() != db::LimitNodeType::UNSET;
  if (limit.limit_val.Type() != db::LimitNodeType::CONSTANT_VALUE ||
      (has_offset && limit.offset_val.Type() != db::LimitNodeType::CONSTANT_VALUE)) {
    return std::nullopt;
  }
  return FirstRows(limit.limit_val.GetConstantValue(), has_offset ? limit.offset_val.GetConstantValue() : 0);
}

/// A collation shows as a function around the column, and so gives no demand.
std::optional<Demand> InOrder(std::optional<Demand> demand, const db::vector<db::BoundOrderByNode>& orders) {
  const auto column = orders.empty() ? std::nullopt : AsColumn(*orders.front().expression);
  if (!demand || demand->key || !column) {
    return std::nullopt;
  }
  demand->key = {.column = *column,
                 .descending = orders.front().type == db::OrderType::DESCENDING,
                 .nulls_first = orders.front().null_order == db::OrderByNullType::NULLS_FIRST,
                 .has_further_keys = orders.size() > 1};
  return demand;
}

std::optional<Demand> ThroughProjection(std::optional<Demand> demand, const db::LogicalProjection& projection) {
  if (demand && demand->key) {
    const auto column = AsColumn(*projection.expressions[demand->key->column.column_index]);
    if (!column) {
      return std::nullopt;
    }
    demand->key->column = *column;
  }
  return demand;
}

/// What an operator demands of its children, given what is demanded of it. Any operator that isn't listed may drop,
/// add or reorder rows, and so demands all of them.
std::optional<Demand> DemandBelow(const db::LogicalOperator& op, const std::optional<Demand>& from_above) {
  switch (op.type) {
    case OperatorType::LOGICAL_LIMIT:
      return OfLimit(op.Cast<db::LogicalLimit>());
    case OperatorType::LOGICAL_TOP_N: {
      const auto& top_n = op.Cast<db::LogicalTopN>();
      return InOrder(FirstRows(top_n.limit, top_n.offset), top_n.orders);
    }
    case OperatorType::LOGICAL_ORDER_BY:  // DuckDB leaves a large top-N as a LIMIT over this.
      return InOrder(from_above, op.Cast<db::LogicalOrder>().orders);
    case OperatorType::LOGICAL_PROJECTION:
      return ThroughProjection(from_above, op.Cast<db::LogicalProjection>());
    case OperatorType::LOGICAL_FILTER:  // Once its conditions have moved into the scan, it only chooses columns.
      return op.expressions.empty() ? from_above : std::nullopt;
    default:
      return std::nullopt;
  }
}

void Deliver(db::ClientContext& context, const std::optional<Demand>& demand, const db::LogicalGet& scan,
             ScanBindData& data) {
  data.has_filters = scan.table_filters.HasFilters() || scan.dynamic_filters || !data.moved_filters.empty();
  if (!demand) {
    return;
  }
  if (!demand->key) {
    data.limit = {.count = demand->count, .any_order = !db::Settings::Get<db::PreserveInsertionOrderSetting>(context)};
    return;
  }
  const Demand::Key& key = *demand->key;
  if (ToColumnType(scan.GetColumnType(scan.GetColumnIndex(key.column))).is_ordered()) {
    data.top_n = {
        .key = {.column = key.column.column_index, .descending = key.descending, .nulls_first = key.nulls_first},
        .count = demand->count,
        .keeps_ties = key.has_further_keys};
  }
}

void Walk(db::ClientContext& context, db::unique_ptr<db::LogicalOperator>& plan, const std::optional<Demand>& demand) {
  MoveFilterIntoScan(plan, demand.has_value());
  if (plan->type == OperatorType::LOGICAL_GET) {
    auto& scan = plan->Cast<db::LogicalGet>();
    if (ScanBindData* data = AsWinnowScan(scan)) {
      Deliver(context, demand, scan, *data);
    }
  }
  const auto below = DemandBelow(*plan, demand);
  for (auto& child : plan->children) {
    Walk(context, child, below);
  }
}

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
    Walk(input.context, plan, std::nullopt);
  };
  db::OptimizerExtension::Register(config, after_passes);
}

}  // namespace winnow::host
