#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/paimon/metadata/manifest.hpp"
#include "lake/table.hpp"

namespace winnow::paimon {

/// Marks the rows that a deletion vector of either width deletes from a file of `rows` rows, and returns how many.
/// `entry` starts with the vector's size and ends with its checksum.
uint64_t MarkDeletedRows(std::string_view entry, uint64_t rows, RowMask& deleted);

RowMask ReadDeletionVector(ObjectStore& store, const std::string& index_file, const VectorEntry& vector, uint64_t rows);

}  // namespace winnow::paimon
