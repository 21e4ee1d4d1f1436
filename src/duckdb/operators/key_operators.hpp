#pragma once

#include <memory>
#include <vector>

#include "duckdb/expressions/expressions.hpp"
#include "duckdb/operators/join_keys.hpp"

namespace winnow::host {

inline constexpr const char* kKeyCollectorName = "WINNOW_JOIN_KEYS";
inline constexpr const char* kWaitForKeysName = "WINNOW_WAIT_FOR_KEYS";

/// The runtime filters that come from one side of a join.
struct KeySource {
  std::vector<std::shared_ptr<JoinKeys>> filters;
  db::weak_ptr<db::Pipeline> producer;
  std::vector<db::weak_ptr<db::Pipeline>> consumers;

  /// Has the consumers wait for the producer, if both are known. DuckDB makes their pipelines in either order, so it is
  /// called from both sides.
  void Link() const;
};

/// Puts an operator above `plan` that passes all rows on, and collects `keys`: those of each filter in turn. With
/// `holds_rows` it first reads all its input, for a side that the join would otherwise read last.
void InsertKeyCollector(db::unique_ptr<db::LogicalOperator>& plan, std::shared_ptr<KeySource> source,
                        db::vector<ExpressionPtr> keys, bool holds_rows);

/// Has the scans in `plan` that use the filters wait for them, where they would start sooner.
void InsertWaitForKeys(db::unique_ptr<db::LogicalOperator>& plan, std::shared_ptr<KeySource> source);

/// Whether `op` was added by `InsertKeyCollector` or `InsertWaitForKeys`.
bool IsKeyOperator(const db::LogicalOperator& op);

}  // namespace winnow::host
