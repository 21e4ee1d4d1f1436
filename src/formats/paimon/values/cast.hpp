#pragma once

#include "formats/paimon/metadata/binary_row.hpp"
#include "io/object_store.hpp"

namespace winnow::paimon {

/// Whether changing a column's type in this way leaves each value, and its `Scalar`, as it is.
bool KeepsValues(const DataType& from, const DataType& to);

/// Casts a value of a flat column whose type was changed, by the rules of Java's Paimon and not the host's: numbers
/// wrap, fractions are cut off, and a decimal that doesn't fit is NULL. Throws a `FormatError` where Java fails too.
Datum Cast(const Datum& value, const DataType& from, const DataType& to, TimeZone& zone);

}  // namespace winnow::paimon
