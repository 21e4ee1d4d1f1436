#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "types/error.hpp"

namespace winnow {

/// Reports that the bytes ran out. A caller that guessed how many to read can try again with more.
class Truncated : public FormatError {
 public:
  Truncated() : FormatError("a structure runs past the end of its bytes") {}
};

/// Reads bytes and variable-length integers from memory that it doesn't own. It throws `Truncated` at the end.
class ByteCursor {
 public:
  explicit ByteCursor(std::string_view bytes)
      : next_(reinterpret_cast<const uint8_t*>(bytes.data())), end_(next_ + bytes.size()) {}

  const uint8_t* position() const { return next_; }
  size_t left() const { return end_ - next_; }

  const uint8_t* Take(size_t size) {
    if (size > left()) [[unlikely]] {
      throw Truncated();
    }
    next_ += size;
    return next_ - size;
  }

  uint8_t Byte() { return *Take(1); }

  uint64_t Varint() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const uint8_t byte = Byte();
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) {
        return value;
      }
    }
    throw FormatError("a variable-length integer has more than 64 bits");
  }

  int64_t ZigZag() {
    const uint64_t value = Varint();
    return static_cast<int64_t>((value >> 1) ^ -(value & 1));
  }

 private:
  const uint8_t* next_;
  const uint8_t* end_;
};

}  // namespace winnow
