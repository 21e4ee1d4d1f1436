#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "types/buffer.hpp"

namespace winnow::parquet {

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

/// What the readers of a file's chunks have in common.
struct ReadContext {
  InputFile& file;
  Allocator& allocator;
  std::function<void()> on_page = [] {};  ///< Called for each data or dictionary page that is decoded.
  bool learns_nans = true;                ///< Whether to record in the footer that a chunk turned out to have no NaN.
  bool learns_bounds = true;  ///< The same for the true bounds of a chunk whose own are missing or doubtful.
};

/// Reads ranges of a file, and keeps the last read so that its neighbours cost no request.
class ByteWindow {
 public:
  explicit ByteWindow(const ReadContext& context) : context_(context) {}

  bool Holds(ByteRange range) const { return held_.size > 0 && held_.Contains(range); }

  /// If `range` has to be read, as much of `around` as the file has is read with it.
  Bytes Read(ByteRange range, ByteRange around = {});

 private:
  const ReadContext& context_;
  ByteRange held_;
  Bytes bytes_;
};

}  // namespace winnow::parquet
