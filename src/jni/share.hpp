#pragma once

#include <cstdint>

#include "encoding/message.hpp"
#include "parquet/metadata/footer.hpp"
#include "types/row_set.hpp"

namespace winnow::jni {

/// The part of a file that a piece has: see `Piece` in Source.scala.
struct Share {
  uint64_t first = 0;
  uint64_t end = 0;
  uint64_t whole = 0;  ///< If it is the file's size the share is measured in bytes, and otherwise in row groups.

  static Share Read(MessageReader& in) { return {.first = in.Size(), .end = in.Size(), .whole = in.Size()}; }

  bool is_whole() const { return first == 0 && end == whole; }
  RowRange RowGroupsIn(const parquet::Footer& footer, uint64_t file_size) const;
};

}  // namespace winnow::jni
