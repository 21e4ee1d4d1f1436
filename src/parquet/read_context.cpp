#include "parquet/read_context.hpp"

#include <algorithm>
#include <utility>

namespace winnow::parquet {

Bytes ByteWindow::Read(ByteRange range, ByteRange around) {
  if (!Holds(range)) {
    const ByteRange whole{.size = context_.file.size()};
    Require(whole.Contains(range), "its metadata points past the end of the file");
    ByteRange wanted = range;
    if (around.Contains(range)) {
      wanted = {.offset = around.offset, .size = std::min(around.size, whole.size - around.offset)};
    }
    held_ = {};
    bytes_ = {};  // Freeing first lets the allocator hand the same warm memory back.
    Buffer buffer(context_.allocator, wanted.size);
    context_.file.Read(wanted, buffer.data());
    bytes_ = Bytes(std::move(buffer));
    held_ = wanted;
  }
  return bytes_.Slice(range.offset - held_.offset, range.size);
}

}  // namespace winnow::parquet
