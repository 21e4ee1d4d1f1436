#pragma once

#include <cstddef>
#include <cstdint>

#include "types/buffer.hpp"

namespace winnow {

struct ByteRange {
  uint64_t offset = 0;
  uint64_t size = 0;

  uint64_t end() const { return offset + size; }
  bool Contains(ByteRange inner) const {
    return inner.offset >= offset && inner.offset <= end() && inner.size <= end() - inner.offset;
  }
};

/// See `InputFile::request_cost`.
inline constexpr uint64_t kRemoteRequestCost = uint64_t{1} << 20;

/// One version of one file. Thread-safe.
class InputFile {
 public:
  virtual ~InputFile() = default;

  virtual uint64_t size() const = 0;
  /// Reads all of a range that lies in the file, or throws.
  virtual void Read(ByteRange range, uint8_t* out) = 0;
  /// So many bytes that reading them costs as much as one more request.
  virtual uint64_t request_cost() const = 0;

  bool is_remote() const { return request_cost() >= kRemoteRequestCost; }
};

}  // namespace winnow
