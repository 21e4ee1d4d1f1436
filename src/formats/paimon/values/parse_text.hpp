#pragma once

#include <optional>
#include <string_view>

#include "formats/paimon/metadata/binary_row.hpp"

namespace winnow::paimon {

/// Parses what `CastText` writes, and a timestamp in Java's form too. Returns nothing for other text. A zoned timestamp
/// is read as local time and is not converted. A decimal that doesn't fit its type is NULL.
std::optional<Datum> ParseText(const DataType& type, std::string_view text);
/// As `ParseText`, but a date may also be a number of days, and a time a number of milliseconds.
std::optional<Datum> ParseTextOrCount(const DataType& type, std::string_view text);

}  // namespace winnow::paimon
