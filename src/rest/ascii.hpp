#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

// Helpers for ASCII text. Unlike those of <cctype>, they do the same in every locale.

namespace winnow::rest {

inline bool IsAlphanumeric(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
inline bool IsControl(char c) { return static_cast<uint8_t>(c) < ' ' || c == '\x7f'; }

inline std::string Lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return lower;
}

/// Whether there is nothing in `text` but letters, digits and `marks`.
inline bool HasOnly(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text, [&](char c) { return IsAlphanumeric(c) || marks.find(c) != std::string::npos; });
}

}  // namespace winnow::rest
