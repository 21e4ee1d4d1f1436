#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "parquet/metadata/schema.hpp"
#include "parquet/metadata/thrift.hpp"
#include "parquet/metadata/writers.hpp"
#include "prune/zone.hpp"

namespace winnow::parquet {

/// What is known of one chunk's values as a whole.
struct ChunkSummary {
  ColumnBounds bounds;
  // A bound is exact if some row has that very value. These mean nothing for an absent bound.
  bool is_lower_exact = false;
  bool is_upper_exact = false;
  std::optional<uint32_t> null_count = {};
};

/// The statistics of a chunk or page, as they are written. The views point into the bytes that they were read from.
struct Statistics {
  std::optional<std::string_view> min;
  std::optional<std::string_view> max;
  std::optional<std::string_view> deprecated_min;
  std::optional<std::string_view> deprecated_max;
  std::optional<bool> min_is_exact;
  std::optional<bool> max_is_exact;
  std::optional<int64_t> null_count;
  std::optional<int64_t> nan_count;

  static Statistics Read(ThriftReader& in);

  /// Returns what the statistics say of a leaf's values in a page of `rows` rows. Whatever makes no sense, or is known
  /// to be false, comes out as unknown.
  ColumnBounds ToPageBounds(const Leaf& leaf, uint32_t rows, const Trust& trust) const;
  /// Does as `ToPageBounds` for a whole chunk. Only a trusted writer's chunk gets exact bounds and a NULL count.
  ChunkSummary ToSummary(const Leaf& leaf, uint32_t rows, const Trust& trust) const;

 private:
  ColumnBounds ToBounds(const Leaf& leaf, uint32_t rows, const Trust& trust, bool uses_range) const;
};

}  // namespace winnow::parquet
