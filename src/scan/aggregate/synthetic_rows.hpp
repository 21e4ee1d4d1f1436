#pragma once

#include <memory>

#include "scan/read/cursor.hpp"

namespace winnow {

/// The rule `metadata_aggregates`. Null unless the scan has a `Summary`, and the footer alone tells all that it asks of
/// the row group.
std::unique_ptr<Cursor> TryStandIns(const RowGroupTask& task);
/// Whether `TryStandIns` would succeed.
bool HasStandIns(const RowGroupTask& task);

}  // namespace winnow
