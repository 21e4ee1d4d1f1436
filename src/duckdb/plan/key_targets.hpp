#pragma once

#include <vector>

#include "duckdb/expressions/expressions.hpp"

namespace winnow::host {

/// A Winnow scan whose rows can't matter unless `key` matches in a join above.
struct KeyTarget {
  db::LogicalGet* scan = nullptr;
  ScanExpression key;
  bool is_list = false;  ///< The key is each element of this column.
  /// A pipeline ends between the scan and the join, so DuckDB may start the scan before the join's other side is done.
  bool may_start_early = false;
};

/// Follows a join's key, which is an expression on the columns of `op`, down to scans: one rule for each operator.
/// It passes an operator if dropping the input rows with some key only drops, or changes, output rows with that key.
std::vector<KeyTarget> FindKeyTargets(db::ClientContext& context, db::unique_ptr<db::LogicalOperator>& op,
                                      const db::Expression& key);

}  // namespace winnow::host
