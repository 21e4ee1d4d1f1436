#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace winnow {

/// Returns whether `in` is a block of Snappy that fills `out` exactly. `Buffer::kPadding` spare bytes must follow both.
bool DecompressSnappy(std::string_view in, std::span<uint8_t> out);

}  // namespace winnow
