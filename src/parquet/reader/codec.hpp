#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "parquet/metadata/format.hpp"
#include "types/buffer.hpp"

namespace winnow::parquet {

/// Decompresses a page to exactly `size` bytes, or throws a `FormatError`. A size beyond the codec's highest possible
/// ratio is refused before it is allocated. `holds_text` affects only the speed.
Bytes Decompress(Codec codec, const Bytes& compressed, size_t size, Allocator& allocator, bool holds_text = false);

}  // namespace winnow::parquet
