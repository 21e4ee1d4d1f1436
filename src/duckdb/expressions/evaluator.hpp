#pragma once

#include "duckdb/expressions/expressions.hpp"

namespace winnow::host {

/// Evaluates some expressions on one chunk after another.
class Evaluator {
 public:
  Evaluator(db::ClientContext& context, const db::vector<ExpressionPtr>& expressions);

  /// Returns a column for each expression. The chunk is valid until the next call.
  db::DataChunk& Of(db::DataChunk& input);

 private:
  db::ExpressionExecutor executor_;
  db::DataChunk values_;
};

}  // namespace winnow::host
