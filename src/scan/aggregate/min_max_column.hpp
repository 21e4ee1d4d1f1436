#pragma once

#include <cstddef>

#include "scan/read/row_group_reader.hpp"

namespace winnow {

/// The rule `min_max_columns`. Writes `rows` of a column that `IsOnlyForExtremes`, with NULL for those in pages that
/// can change none of them.
void ReadForExtremes(RowGroupReader& reader, size_t column, RowSet rows, ColumnBatch& scratch, ColumnWriter& out);

}  // namespace winnow
