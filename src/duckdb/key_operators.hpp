#pragma once

#include <memory>
#include <vector>

#include "duckdb/expressions.hpp"
#include "duckdb/join_keys.hpp"

namespace winnow::host {

/// The runtime filters that come from one side of a join.
struct KeySource {
  std::vector<std::shared_ptr<JoinKeys>> filters;

  // DuckDB makes the pipelines of the two sides in either order. Whichever comes second has the one wait for the other.
  db::weak_ptr<db::Pipeline> producer;
  std::vector<db::weak_ptr<db::Pipeline>> consumers;
};

/// Puts an operator above `plan` that passes all rows on, and collects `keys`: those of each filter in turn. With
/// `holds_rows` it first reads all its input, for a side that the join would otherwise read last.
void InsertKeyCollector(db::unique_ptr<db::LogicalOperator>& plan, std::shared_ptr<KeySource> source,
                        db::vector<ExpressionPtr> keys, bool holds_rows);

/// Has the scans in `plan` that use the filters wait for them, where they would start sooner.
void InsertWaitForKeys(db::unique_ptr<db::LogicalOperator>& plan, std::shared_ptr<KeySource> source);

/// Whether it is one of those two.
bool IsKeyOperator(const db::LogicalOperator& op);

}  // namespace winnow::host
