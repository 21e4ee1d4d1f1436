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

/// Returns the text that a cast to STRING gives: `2023-01-01 10:00:00.000`.
std::string CastText(const DataType& type, const Datum& value, TimeZone& zone);
/// Returns the text that Java prints for its internal value: a date as a number of days, and `2023-01-01T10:00`.
std::string JavaText(const DataType& type, const Datum& value);
/// Returns the text that Python prints, which pypaimon before 2.1 used in folder names: `2023-01-01 10:00:00`, `True`.
std::string PythonText(const DataType& type, const Datum& value);

/// Whether Java sees only white space in the text.
bool IsBlank(std::string_view text);

}  // namespace winnow::paimon
