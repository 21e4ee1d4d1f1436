#pragma once

#include <cstddef>

#include "scan/read/row_group_reader.hpp"

namespace winnow {

/// Applies the rule `min_max_columns` to a column that `IsOnlyForExtremes`. It writes `rows` of the column, but gives
/// NULL for those whose page can't change any of the query's minima and maxima.
void ReadForExtremes(RowGroupReader& reader, size_t column, RowSet rows, ColumnBatch& scratch, ColumnWriter& out);

}  // namespace winnow
