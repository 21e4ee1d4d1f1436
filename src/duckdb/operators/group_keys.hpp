#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "duckdb/expressions/evaluator.hpp"
#include "duckdb/plan/best_rows.hpp"

namespace winnow::host {

/// One thread's means of putting the keys of `BestRows` in the core's terms, a chunk at a time. A key of a type that
/// the core can't order, such as a list, goes as DuckDB's sort key.
class GroupKeys {
 public:
  struct Plan {
    GroupLimit limit;
    db::vector<ExpressionPtr> expressions;  ///< The groups, the order and then the arguments.
    /// By key: how to make its sort key, if it needs one.
    std::vector<std::optional<db::OrderModifiers>> sort_keys;
    std::string groups_text;
    std::string order_text;

    static Plan Of(BestRows rows);
    db::InsertionOrderPreservingMap<std::string> Explain() const;
  };

  static GroupLimit LimitOf(const BestRows& rows);

  GroupKeys(db::ClientContext& context, const Plan& plan);

  /// Valid until the next call.
  const GroupedKeys& Of(db::DataChunk& input);
  /// Of positions in that chunk. Returns how many are left.
  size_t DropThoseWithNullArguments(uint32_t* positions, size_t count) const;

 private:
  const Plan& plan_;
  std::optional<Evaluator> evaluator_;
  const db::DataChunk* values_ = nullptr;
  GroupedKeys keys_;
};

}  // namespace winnow::host
