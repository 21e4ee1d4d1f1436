#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/paimon/metadata/manifest.hpp"
#include "lake/table.hpp"

namespace winnow::paimon {

// A deletion vector is a Roaring bitmap of the rows that have been deleted from one data file.

/// Marks the rows that a deletion vector of 32 or 64 bits deletes from a file of `rows` rows, and returns how many.
/// `entry` starts with the vector's size and ends with its checksum.
uint64_t MarkDeletedRows(std::string_view entry, uint64_t rows, RowMask& deleted);

/// Reads the vector of a data file with `rows` rows from its index file. Throws a `FileError` if it is damaged.
RowMask ReadDeletionVector(ObjectStore& store, const std::string& index_file, const VectorEntry& vector, uint64_t rows);

}  // namespace winnow::paimon
