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
  // Whether some row has the bound, if there is one.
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

  /// What they say of a leaf's values in `rows` rows. What makes no sense, or is known to be false, comes out as
  /// unknown.
  ColumnBounds ToPageBounds(const Leaf& leaf, uint32_t rows, const Trust& trust) const;
  ChunkSummary ToSummary(const Leaf& leaf, uint32_t rows, const Trust& trust) const;

 private:
  ColumnBounds ToBounds(const Leaf& leaf, uint32_t rows, const Trust& trust, bool uses_range) const;
};

}  // namespace winnow::parquet
