#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "types/buffer.hpp"

namespace winnow::parquet {

/// The values of a page or dictionary in their physical type, whatever encoding they came in, ready to be picked by
/// position. Booleans take a byte each.
struct PlainValues {
  Bytes data;
  size_t count = 0;
  size_t width = 0;  ///< It is 0 for byte arrays of varying length.

  // These two serve `Starts`.
  Buffer room_for_starts = {};
  uint32_t gap = 0;
  /// Is set while the lengths in `data` have yet to be followed. A search that finds nothing never needs them.
  mutable bool lacks_starts = false;

  /// Whether all of `data` is ASCII. It is unset until a conversion has checked.
  mutable std::optional<bool> is_ascii = {};

  /// Byte array `i` starts at entry `i` of the result, and ends `gap` bytes before the next one starts. The
  /// first call may have to `FollowLengths`, so only one thread may make it.
  const uint32_t* Starts() const {
    if (lacks_starts) [[unlikely]] {
      FollowLengths();
    }
    return room_for_starts.As<uint32_t>();
  }
  /// Throws a `FormatError` if a length points past the end of `data`.
  void FollowLengths() const;

  std::span<const uint8_t> At(size_t i) const {
    if (width != 0) {
      return {data.data() + i * width, width};
    }
    const uint32_t* start = Starts() + i;
    return {data.data() + start[0], start[1] - start[0] - gap};
  }
};

}  // namespace winnow::parquet
