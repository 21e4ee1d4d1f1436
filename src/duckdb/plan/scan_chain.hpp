#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "duckdb/plan/logical_operators.hpp"
#include "duckdb/scan/scan_columns.hpp"
#include "duckdb/scan/scan_function.hpp"
#include "duckdb/tables/table_of_scan.hpp"

namespace winnow::host {

/// A Winnow scan, and operators above it that only compute and choose columns.
class ScanChain {
 public:
  /// Returns the chain that starts at `top`, or nothing if there is none. It points into the plan.
  static std::optional<ScanChain> From(db::unique_ptr<db::LogicalOperator>& top) {
    ScanChain chain;
    for (chain.slot_ = &top; (*chain.slot_)->type != db::LogicalOperatorType::LOGICAL_GET;) {
      db::LogicalOperator& op = **chain.slot_;
      if (op.type == db::LogicalOperatorType::LOGICAL_PROJECTION && !NumbersRows(op)) {
        chain.projections_.push_back(&op.Cast<db::LogicalProjection>());
      } else if (op.type != db::LogicalOperatorType::LOGICAL_FILTER || !op.expressions.empty()) {
        return std::nullopt;
      }
      chain.slot_ = &op.children[0];
    }
    return AsWinnowScan(chain.scan()) == nullptr ? std::nullopt : std::optional(std::move(chain));
  }

  db::LogicalGet& scan() const { return (*slot_)->Cast<db::LogicalGet>(); }
  ScanBindData& data() const { return *AsWinnowScan(scan()); }
  db::unique_ptr<db::LogicalOperator> TakeScan() const { return std::move(*slot_); }

  /// Restates an expression on the top's columns on those of the scan. Returns null where `InTermsOf` does.
  ExpressionPtr InTermsOfScan(const db::Expression& expression) const {
    ExpressionPtr inlined = expression.IsVolatile() ? nullptr : expression.Copy();
    for (const db::LogicalProjection* projection : projections_) {
      inlined = inlined ? InTermsOf(*inlined, projection->table_index, projection->expressions) : nullptr;
    }
    return inlined;
  }

  /// Whether the scan can have a column for an expression on it.
  bool CanHaveColumn(db::ClientContext& context, const ScanExpression& expression) const {
    const auto table = TableOfScan(context, data(), scan().GetColumnIds());
    return ScanColumns(context, *table, data().settings.rules).For(expression).has_value();
  }

  bool IsConstant(db::ClientContext& context, size_t column) const {
    return TableOfScan(context, data(), scan().GetColumnIds())->IsConstant(column);
  }

 private:
  db::unique_ptr<db::LogicalOperator>* slot_ = nullptr;
  std::vector<const db::LogicalProjection*> projections_;
};

}  // namespace winnow::host
