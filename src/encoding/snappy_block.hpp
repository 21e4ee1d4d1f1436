#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace winnow {

/// Decompresses a Snappy block, and returns false unless it is valid and fills `out` exactly. `Buffer::kPadding` spare
/// bytes must follow both `in` and `out`. `holds_text` affects only the speed.
bool DecompressSnappy(std::string_view in, std::span<uint8_t> out, bool holds_text);
/// Is what `DecompressSnappy` does on a CPU without AVX2.
bool DecompressSnappyPortably(std::string_view in, std::span<uint8_t> out, bool holds_text);

}  // namespace winnow
