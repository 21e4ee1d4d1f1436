#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "parquet/schema.hpp"
#include "parquet/thrift.hpp"
#include "prune/zone.hpp"

namespace winnow::parquet {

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

  /// What they prove about a leaf's values in `rows` rows. Whatever is doubtful comes out as unknown.
  ColumnBounds ToBounds(const Leaf& leaf, uint32_t rows, bool trusts_order) const;
};

}  // namespace winnow::parquet
