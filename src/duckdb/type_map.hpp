#pragma once

#include <optional>

#include "duckdb/duckdb_api.hpp"
#include "types/column_type.hpp"

namespace winnow::host {

/// `kOther` if the type, or any part of it, is one that Winnow doesn't decode.
ColumnType ToColumnType(const db::LogicalType& type);

/// Of a value whose type is ordered. NULL gives nothing.
std::optional<Scalar> ToScalar(const db::Value& value);

}  // namespace winnow::host
