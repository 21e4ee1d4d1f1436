#pragma once

#include <optional>
#include <string_view>

#include "formats/paimon/metadata/binary_row.hpp"

namespace winnow::paimon {

/// Reads what `CastText` gives, and a timestamp in Java's form too. A zoned one is taken as local time, and is left so.
/// A decimal that doesn't fit its type is NULL.
std::optional<Datum> ParseText(const DataType& type, std::string_view text);
/// The same, but a date may also be a number of days, and a time one of milliseconds.
std::optional<Datum> ParseTextOrCount(const DataType& type, std::string_view text);

}  // namespace winnow::paimon
