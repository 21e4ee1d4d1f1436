#pragma once

// Checks that bytes are valid text, and makes them printable if they are not.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace winnow {

bool IsAscii(std::span<const uint8_t> bytes);

/// Whether the bytes are well-formed UTF-8: shortest forms, no surrogates, nothing past U+10FFFF.
bool IsUtf8(std::span<const uint8_t> bytes);
inline bool IsUtf8(std::string_view text) {
  return IsUtf8(std::span(reinterpret_cast<const uint8_t*>(text.data()), text.size()));
}

/// Returns the two hexadecimal digits of a byte.
std::string HexOf(uint8_t byte);

/// Returns the bytes themselves if they are UTF-8, and else each as `\xNN`.
std::string AsUtf8(const std::string& bytes);

}  // namespace winnow
