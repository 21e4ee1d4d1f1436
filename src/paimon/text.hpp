#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "paimon/binary_row.hpp"
#include "paimon/store.hpp"

namespace winnow::paimon {

// Values as Java's Paimon writes them in folder names and system tables. NULL is "null".

/// As a cast to STRING gives it: `2023-01-01 10:00:00.000`.
std::string CastText(const DataType& type, const Datum& value, TimeZone& zone);
/// As Java prints the value that it holds: a date as a number of days, and `2023-01-01T10:00`.
std::string JavaText(const DataType& type, const Datum& value);
/// As Python prints it, and so pypaimon before 2.1 in folder names: `2023-01-01 10:00:00`, `True`.
std::string PythonText(const DataType& type, const Datum& value);
/// The bytes themselves, or if they are not UTF-8, each in hexadecimal.
std::string AsUtf8(const std::string& bytes);

/// Reads cast text, and a timestamp in Java's form too. A zoned one is taken as local time, and is left so. A decimal
/// that doesn't fit its type is NULL.
std::optional<Datum> ParseText(const DataType& type, std::string_view text);
/// The same, but a date may also be a number of days, and a time one of milliseconds.
std::optional<Datum> ParseTextOrCount(const DataType& type, std::string_view text);

/// Whether Java sees only white space in it.
bool IsBlank(std::string_view text);

Int128 PowerOfTen(int exponent);
inline Int128 FloorDivide(Int128 a, Int128 b) { return a / b - static_cast<int>(a % b < 0); }

inline constexpr Int128 kNanosPerDay = 86'400'000'000'000;

}  // namespace winnow::paimon
