#pragma once

// Converts types, sort keys and values between DuckDB and the core.

#include <optional>

#include "duckdb/duckdb_api.hpp"
#include "prune/sort_order.hpp"
#include "types/column_type.hpp"

namespace winnow::host {

/// Returns `kOther` if the type, or any part of it, is one that Winnow doesn't decode.
ColumnType ToColumnType(const db::LogicalType& type);

/// The inverse of `ToColumnType`. `kOther` becomes a BLOB.
db::LogicalType ToLogicalType(const ColumnType& type);

/// As `ToColumnType`, for the result of an expression, which can also have a few types that no file gives a column.
ColumnType ToResultType(const db::LogicalType& type);

/// Gives nothing unless the key's result type is ordered.
std::optional<SortKey> ToSortKey(const db::BoundOrderByNode& key);

/// Converts a value whose result type is ordered. NULL gives nothing.
std::optional<Scalar> ToScalar(const db::Value& value);

}  // namespace winnow::host
