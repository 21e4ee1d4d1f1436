#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "parquet/metadata/format.hpp"
#include "types/buffer.hpp"

namespace winnow::parquet {

/// Returns exactly `size` bytes, or throws. A size that `compressed` can't yield is refused before it is allocated,
/// as far as the codec can tell.
Bytes Decompress(Codec codec, const Bytes& compressed, size_t size, Allocator& allocator);

}  // namespace winnow::parquet
