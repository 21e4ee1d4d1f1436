#pragma once

#include <functional>

#include "io/input_file.hpp"

namespace winnow::parquet {

/// What the readers of a file's chunks have in common.
struct ReadContext {
  InputFile& file;
  Allocator& allocator;
  std::function<void()> on_page = [] {};  ///< Called for each data or dictionary page that is decoded.
  bool learns_nans = true;                ///< Whether to record in the footer that a chunk turned out to have no NaN.
  bool learns_bounds = true;  ///< Whether to record the true bounds of a chunk whose own are missing or doubtful.
  bool reads_typed_variants = false;  ///< Allows `PlanTypedVariant`.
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
