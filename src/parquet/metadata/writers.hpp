#pragma once

#include <cstdint>
#include <string_view>

#include "parquet/metadata/schema.hpp"

namespace winnow::parquet {

/// How far the statistics of one chunk can be relied on. By default they are doubtful: see `ColumnBounds`.
struct Trust {
  bool is_trusted = false;

  // What is known to be wrong is not used at all.
  bool has_false_chunk_bounds = false;
  bool has_false_page_bounds = false;
  bool has_false_null_counts = false;
  bool has_false_page_headers = false;
  bool has_false_page_index = false;
  bool has_false_bloom_filter = false;

  bool has_any_false() const {
    return has_false_chunk_bounds || has_false_page_bounds || has_false_null_counts || has_false_page_index ||
           has_false_bloom_filter;
  }
};

/// The release of a program that wrote a file, and what is known of its statistics.
class Writer {
 public:
  /// One that nothing is known of.
  Writer() = default;
  /// From the footer's `created_by`.
  explicit Writer(std::string_view created_by);

  Trust TrustIn(const Leaf& leaf, bool has_dictionary) const;

 private:
  uint64_t findings_ = 0;  ///< A bit for each line of the table that is about this release.
};

}  // namespace winnow::parquet
