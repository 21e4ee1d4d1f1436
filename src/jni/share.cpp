#include "jni/share.hpp"

namespace winnow::jni {
namespace {

/// Returns the first row group whose middle lies at or after `offset`. This is how parquet-java assigns row groups to
/// splits, so the core and Spark's reader agree on what a range of bytes holds.
uint32_t FirstRowGroupFrom(const parquet::Footer& footer, uint64_t offset) {
  const auto count = static_cast<uint32_t>(footer.row_groups().size());
  const size_t leaves = footer.schema()->leaves().size();
  if (offset == 0 || leaves == 0) {
    return 0;
  }
  for (uint32_t group = 0; group < count; ++group) {
    // A row group that ends by the offset has its middle before it, so its chunks needn't be parsed for their sizes.
    const uint64_t next_start = group + 1 < count ? footer.Chunk(group + 1, 0).range.offset : 0;
    if (next_start != 0 && next_start <= offset) {
      continue;
    }
    uint64_t size = 0;
    for (size_t leaf = 0; leaf < leaves; ++leaf) {
      size += footer.Chunk(group, leaf).range.size;
    }
    if (footer.Chunk(group, 0).range.offset + size / 2 >= offset) {
      return group;
    }
  }
  return count;
}

}  // namespace

RowRange Share::RowGroupsIn(const parquet::Footer& footer, uint64_t file_size) const {
  const auto first_from = [&](uint64_t point) {
    if (whole == file_size && point < whole) {
      return FirstRowGroupFrom(footer, point);
    }
    return static_cast<uint32_t>((UInt128{point} * footer.row_groups().size() + whole - 1) / whole);
  };
  return {.first = first_from(first), .end = first_from(end)};
}

}  // namespace winnow::jni
