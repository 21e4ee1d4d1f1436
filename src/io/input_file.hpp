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

/// The `InputFile::request_cost` of an object store, where a request's latency is worth many bytes. A higher cost
/// merges more reads into one request, and so fetches more bytes that are not needed.
inline constexpr uint64_t kRemoteRequestCost = uint64_t{1} << 20;

/// One version of one file, open for reading. Several threads may call it at once.
class InputFile {
 public:
  virtual ~InputFile() = default;

  /// Returns the size in bytes that this version has.
  virtual uint64_t size() const = 0;
  /// Reads the whole range, which lies in the file, into the caller's memory at `out`. Throws `FileChanged` if the file
  /// turns out to have changed, and a `FileError` or the host's own error if the read fails.
  virtual void Read(ByteRange range, uint8_t* out) = 0;
  /// Returns how many bytes take as long to read as one more request does. Readers merge nearby reads by it.
  virtual uint64_t request_cost() const = 0;

  bool is_remote() const { return request_cost() >= kRemoteRequestCost; }
};

}  // namespace winnow
