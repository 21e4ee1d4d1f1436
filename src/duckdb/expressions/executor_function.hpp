#pragma once

#include <memory>

#include "duckdb/expressions/monotonic.hpp"

namespace winnow::host {

/// Returns a `Function` that DuckDB evaluates. The `BoundReferenceExpression` number `i` of `call` is its argument `i`,
/// which has the type `types[i]` and the shape `shape.parameters[i]`.
std::shared_ptr<const Function> MakeExecutorFunction(db::ClientContext& context, ExpressionPtr call,
                                                     const db::vector<db::LogicalType>& types, CallShape shape);

}  // namespace winnow::host
