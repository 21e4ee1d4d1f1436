#pragma once

#include <string_view>

#include "formats/paimon/metadata/schema.hpp"
#include "io/object_store.hpp"
#include "lake/table.hpp"
#include "scan/request.hpp"

namespace winnow::paimon {

// A primary-key table's files have these columns before the table's own: a copy of each key under this prefix, a
// sequence number, and the row's kind.
inline constexpr std::string_view kKeyPrefix = "_KEY_";
const DataField& SequenceNumberField();
const DataField& ValueKindField();

/// Finds a column of the `current` schema in a file that was written under `own`. Fields go by their ids, at any depth,
/// and one that the file lacks is NULL. The result points into `column`, `file` and `zone`.
StoredColumn LocateColumn(const ScanColumn& column, const Schema& current, const Schema& own,
                          const parquet::Schema& file, TimeZone& zone);

}  // namespace winnow::paimon
