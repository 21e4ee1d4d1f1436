#include "encoding/utf8.hpp"

#include <array>
#include <bit>
#include <string_view>

#include "types/buffer.hpp"

namespace winnow {

bool IsAscii(std::span<const uint8_t> bytes) {
  uint8_t seen = 0;
  for (const uint8_t byte : bytes) {
    seen |= byte;
  }
  return seen < 0x80;
}

bool IsUtf8(std::span<const uint8_t> bytes) {
  constexpr std::array<uint32_t, 5> kMinOfLength = {0, 0, 0x80, 0x800, 0x1'0000};
  size_t i = 0;
  while (i < bytes.size()) {
    if (bytes.size() - i >= 8 && (Load<uint64_t>(&bytes[i]) & 0x8080'8080'8080'8080) == 0) {
      i += 8;
      continue;
    }
    const size_t length = std::countl_one(bytes[i]);
    if (length == 0) {
      ++i;
      continue;
    }
    if (length == 1 || length > 4 || length > bytes.size() - i) {
      return false;
    }
    uint32_t code_point = bytes[i] & (0x7FU >> length);
    for (const uint8_t byte : bytes.subspan(i + 1, length - 1)) {
      if ((byte & 0xC0) != 0x80) {
        return false;
      }
      code_point = code_point << 6 | (byte & 0x3FU);
    }
    if (code_point < kMinOfLength[length] || code_point > 0x10'FFFF || (code_point & ~0x7FFU) == 0xD800) {
      return false;
    }
    i += length;
  }
  return true;
}

std::string HexOf(uint8_t byte) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  return {kHex[byte / 16], kHex[byte % 16]};
}

std::string AsUtf8(const std::string& bytes) {
  if (IsUtf8(bytes)) {
    return bytes;
  }
  std::string text;
  for (const unsigned char byte : bytes) {
    text.append("\\x").append(HexOf(byte));
  }
  return text;
}

}  // namespace winnow
