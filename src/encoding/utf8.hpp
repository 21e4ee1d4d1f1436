#pragma once

#include <cstdint>
#include <span>

namespace winnow::parquet {

bool IsAscii(std::span<const uint8_t> bytes);

/// Whether the bytes are well-formed UTF-8: shortest forms, no surrogates, nothing past U+10FFFF.
bool IsUtf8(std::span<const uint8_t> bytes);

}  // namespace winnow::parquet
