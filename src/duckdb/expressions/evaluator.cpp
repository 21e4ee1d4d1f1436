#include "duckdb/expressions/evaluator.hpp"

namespace winnow::host {

Evaluator::Evaluator(db::ClientContext& context, const db::vector<ExpressionPtr>& expressions)
    : executor_(context, expressions) {
  db::vector<db::LogicalType> types;
  for (const ExpressionPtr& expression : expressions) {
    types.push_back(expression->GetReturnType());
  }
  values_.Initialize(db::BufferAllocator::Get(context), types);
}

db::DataChunk& Evaluator::Of(db::DataChunk& input) {
  values_.Reset();
  executor_.Execute(input, values_);
  return values_;
}

}  // namespace winnow::host
