#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "duckdb/expressions/evaluator.hpp"
#include "duckdb/plan/best_rows.hpp"

namespace winnow::host {

/// Converts the keys of `BestRows` to the core's form for one thread, a chunk at a time. A key of a type that the core
/// can't order, such as a list, is passed as DuckDB's binary sort key.
class GroupKeys {
 public:
  /// The part that is fixed at plan time, and that all threads share.
  struct Plan {
    GroupLimit limit;
    db::vector<ExpressionPtr> expressions;  ///< The groups, the order and then the arguments.
    /// For each key, says how to make its binary sort key, if it needs one.
    std::vector<std::optional<db::OrderModifiers>> sort_keys;
    std::string groups_text;
    std::string order_text;

    static Plan Of(BestRows rows);
    db::InsertionOrderPreservingMap<std::string> Explain() const;
  };

  static GroupLimit LimitOf(const BestRows& rows);

  GroupKeys(db::ClientContext& context, const Plan& plan);

  /// Returns the keys of a chunk's rows. They are valid until the next call.
  const GroupedKeys& Of(db::DataChunk& input);
  /// Takes the rows with a NULL argument out of `positions`, which refer to the last chunk. Returns how many are left.
  size_t DropThoseWithNullArguments(uint32_t* positions, size_t count) const;

 private:
  const Plan& plan_;
  std::optional<Evaluator> evaluator_;
  const db::DataChunk* values_ = nullptr;
  GroupedKeys keys_;
};

}  // namespace winnow::host
