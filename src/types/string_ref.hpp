#pragma once

#include <cstdint>
#include <string_view>

#include "types/buffer.hpp"

namespace winnow {

/// A string in 16 bytes: its size, then either all of it, zero-padded, or its first four bytes and a pointer.
/// This is the layout of DuckDB's vectors, so strings are decoded without a copy.
class StringRef {
 public:
  static constexpr uint32_t kInlineBytes = 12;

  StringRef() = default;

  /// Reads `kInlineBytes` at `data` whatever the size, which a `Buffer`'s padding allows.
  StringRef(const uint8_t* data, uint32_t size) : size_(size), head_(Load<uint32_t>(data)) {
    if (size > kInlineBytes) {
      tail_ = std::bit_cast<uint64_t>(data);
    } else if (size > 4) {
      tail_ = Load<uint64_t>(data + 4) & (~uint64_t{0} >> (8 * (kInlineBytes - size)));
    } else {
      head_ &= static_cast<uint32_t>((uint64_t{1} << (8 * size)) - 1);
      tail_ = 0;
    }
  }

  /// Returns the text of the `StringRef` stored at `at`. For a short string, the result points into `at` itself.
  static std::string_view View(const uint8_t* at) {
    const uint32_t size = Load<StringRef>(at).size_;
    return {size > kInlineBytes ? Load<const char*>(at + 8) : reinterpret_cast<const char*>(at + 4), size};
  }

 private:
  uint32_t size_;
  uint32_t head_;
  uint64_t tail_;
};

static_assert(sizeof(StringRef) == 16);

}  // namespace winnow
