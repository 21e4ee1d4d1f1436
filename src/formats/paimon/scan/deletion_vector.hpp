#pragma once

#include <cstdint>
#include <string>

#include "formats/paimon/metadata/manifest.hpp"
#include "lake/table.hpp"

namespace winnow::paimon {

/// Reads the vector of a data file with `rows` rows from its index file. Throws a `FileError` if it is damaged.
RowMask ReadDeletionVector(ObjectStore& store, const std::string& index_file, const VectorEntry& vector, uint64_t rows);

}  // namespace winnow::paimon
