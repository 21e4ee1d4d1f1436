#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "encoding/utf8.hpp"
#include "formats/paimon/metadata/binary_row.hpp"
#include "io/object_store.hpp"
#include "types/arithmetic.hpp"

namespace winnow::paimon {

// Values as Java's Paimon writes them in folder names and system tables. NULL is "null".

/// As a cast to STRING gives it: `2023-01-01 10:00:00.000`.
std::string CastText(const DataType& type, const Datum& value, TimeZone& zone);
/// As Java prints the value that it holds: a date as a number of days, and `2023-01-01T10:00`.
std::string JavaText(const DataType& type, const Datum& value);
/// As Python prints it, and so pypaimon before 2.1 in folder names: `2023-01-01 10:00:00`, `True`.
std::string PythonText(const DataType& type, const Datum& value);
/// Two digits, in upper case.

/// Whether Java sees only white space in it.
bool IsBlank(std::string_view text);

}  // namespace winnow::paimon
