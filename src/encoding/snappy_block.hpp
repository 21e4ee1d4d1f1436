#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace winnow {

/// Decompresses a Snappy block, and returns false unless it is valid and fills `out` exactly. `Buffer::kPadding` spare
/// bytes must follow both `in` and `out`.
bool DecompressSnappy(std::string_view in, std::span<uint8_t> out);
/// Does the same, faster if the block holds text and slower if it holds numbers.
bool DecompressSnappyText(std::string_view in, std::span<uint8_t> out);
/// Is what `DecompressSnappyText` does on a CPU without AVX2.
bool DecompressSnappyTextPortably(std::string_view in, std::span<uint8_t> out);

}  // namespace winnow
