#pragma once

// Single values as Iceberg writes them: in binary for bounds and partitions, in JSON for defaults, and as text.

#include <optional>
#include <string>
#include <string_view>

#include "encoding/json.hpp"
#include "prune/zone.hpp"
#include "types/column_type.hpp"

namespace winnow::iceberg {

bool IsTimestamp(const ColumnType& type);
/// Returns how many of a date's, time's or timestamp's units make a day.
Int128 TicksPerDay(const ColumnType& type);
/// Whether equal values of the two types have equal `Scalar`s, as they do across every promotion but a date's.
bool HasSameScalars(const ColumnType& a, const ColumnType& b);
/// Returns the days since 1970, or nothing for a date that doesn't exist or has a year of over five digits.
std::optional<Int128> DayOf(Int128 year, unsigned month, unsigned day);

/// Decodes a value of `type`, or of a type that can be promoted to it. Returns nothing if the bytes fit neither.
std::optional<Scalar> DecodeValue(const ColumnType& type, std::string_view bytes);
/// Decodes a pair of bounds, and leaves out what a writer may have got wrong. It knows nothing of NULL and NaN.
ColumnBounds DecodeBounds(const ColumnType& type, std::optional<std::string_view> lower,
                          std::optional<std::string_view> upper);
/// Returns a bound that is at or above all text or binary values that start with `prefix`.
Cell UpperBoundOfPrefix(const ColumnType& type, std::string prefix);

/// Parses a field's default. Throws a `FormatError` if it is not of this type.
Cell ParseDefault(const ColumnType& type, const Json& json);

std::string UuidBytes(Int128 uuid);
/// Returns a value as ISO 8601, decimal or hexadecimal text.
std::string ToText(const ColumnType& type, const Scalar& value);

}  // namespace winnow::iceberg
