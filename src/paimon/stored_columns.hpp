#pragma once

#include <string>

#include "lake/table.hpp"
#include "paimon/schema.hpp"
#include "paimon/store.hpp"
#include "scan/request.hpp"

namespace winnow::paimon {

// The columns that a primary-key table's files have before its own.
inline const std::string kKeyPrefix = "_KEY_";
inline const DataField kSequenceNumber{.name = "_SEQUENCE_NUMBER", .type = {.id = TypeId::kInt64}};
inline const DataField kValueKind{.name = "_VALUE_KIND", .type = {.id = TypeId::kInt8}};

/// Finds a column of the `current` schema in a file that was written under `own`. Fields go by their ids, at any depth,
/// and one that the file lacks is NULL. The result points into `column`, `file` and `zone`.
StoredColumn LocateColumn(const ScanColumn& column, const Schema& current, const Schema& own,
                          const parquet::Schema& file, TimeZone& zone);

}  // namespace winnow::paimon
