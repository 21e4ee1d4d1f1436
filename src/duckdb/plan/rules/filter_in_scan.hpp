#pragma once

#include "duckdb/expressions/expressions.hpp"
#include "duckdb/plan/rule_runner.hpp"

namespace winnow::host {

/// The rule `filter_in_scan`. DuckDB leaves ORs, IN lists, filters on several columns and filters that can fail above a
/// scan, where they neither skip data nor let a top-N or a limit through.
///
/// If `plan` is a FILTER on a Winnow scan, with only projections between, this moves its conditions into the scan.
/// `plan` then holds the scan, or a FILTER with no conditions. A move that makes the filter cost more and skips nothing
/// is made only if it `clears_way_for_demand`.
void MoveFilterIntoScan(const RuleRun& run, db::unique_ptr<db::LogicalOperator>& plan, bool clears_way_for_demand);

/// Has a Winnow scan apply a filter that DuckDB doesn't know of.
void AddFilterToScan(db::LogicalGet& scan, ScanExpression filter);

}  // namespace winnow::host
