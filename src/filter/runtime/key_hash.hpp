#pragma once

#include <cstddef>
#include <cstdint>

#include "types/column_type.hpp"
#include "types/column_writer.hpp"

namespace winnow {

// The hashes of a runtime filter, which are part of its wire format. Values that SQL takes for equal hash alike: the
// two zeros, all NaNs, and a number at any width up to 64 bits. No two such numbers of one type share a hash.

void HashValues(Storage storage, const uint8_t* values, size_t count, uint64_t* out);

/// Mixes the next column of a key into `hashes`. Unless `is_first`, they hold the hashes of the columns before it.
void HashColumn(Storage storage, const ColumnBatch& column, bool is_first, uint64_t* hashes);

}  // namespace winnow
