#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"
#include "parquet/metadata/format.hpp"
#include "parquet/metadata/learned_bounds.hpp"
#include "parquet/metadata/schema.hpp"
#include "parquet/metadata/statistics.hpp"
#include "parquet/metadata/writers.hpp"
#include "prune/zone.hpp"
#include "types/lazy.hpp"

namespace winnow::parquet {

/// Where a chunk's pages lie, headers included. Pages with no values are left out.
struct PageDirectory {
  std::optional<ByteRange> dictionary;
  std::vector<ByteRange> pages;
  /// The first row of each page, and then the row count. Empty if the pages must be decoded to tell.
  std::vector<uint32_t> first_rows;

  // Only a walk over the page headers learns these.
  std::vector<ColumnBounds> header_bounds;
  bool only_dictionary_pages = false;

  size_t memory_used() const;
};

/// The min and max of some geometries' x, and then of their y.
using BoundingBox = std::array<double, 4>;

/// One leaf in one row group: its entry in the footer, and what has been learned of it since. Thread-safe.
struct ColumnChunk {
  /// What the footer knows of a chunk from outside the chunk's own entry.
  struct Place {
    const Leaf& leaf;
    uint32_t rows;
    bool has_known_order;
    Writer writer;
    std::atomic<size_t>& memory_used;  ///< The footer's total.
  };

  /// `entry` starts with the footer's `ColumnChunk` struct.
  ColumnChunk(std::string_view entry, const Place& place);

  /// Whether a read could tell more than `stated` proves.
  bool has_bounds_to_learn() const;
  /// Returns the true bounds once reads have shown them, and until then null.
  const ChunkSummary* learned() const {
    const LearnedBounds* so_far = learned_bounds.IfMade();
    return so_far == nullptr ? nullptr : so_far->summary();
  }

  const Leaf& leaf;
  uint64_t serial_number;  ///< No other chunk in the process has this number.
  uint32_t rows;
  Codec codec = Codec::kNone;
  int64_t value_count = 0;  ///< Includes NULLs and empty lists.
  ByteRange range;          ///< Some old writers understate its size.
  uint32_t page_count = 0;  ///< Includes the dictionary page. It is 0 if the footer doesn't say.
  bool lists_dictionary = false;
  std::optional<bool> only_dictionary_pages;
  Trust trust;
  ChunkSummary stated;                     ///< What the footer says of the values.
  std::unique_ptr<const BoundingBox> box;  ///< Null unless the footer has one for a geometry.

  std::optional<ByteRange> offset_index;
  std::optional<ByteRange> column_index;
  std::optional<ByteRange> bloom_filter;  ///< Its size is 0 if the footer doesn't give it.

  // `PageLayout` and `ChunkReader` fill these in as they read.
  Lazy<std::optional<PageDirectory>> indexed_pages;
  Lazy<PageDirectory> walked_pages;
  Lazy<std::vector<ColumnBounds>> indexed_bounds;
  Lazy<LearnedBounds> learned_bounds;
  mutable std::atomic<bool> was_index_found_false = false;
  mutable std::atomic<bool> was_found_free_of_nans = false;
  mutable std::atomic<bool> has_recalled_facts = false;  ///< Only that of the first row group is used.
  mutable std::atomic<uint64_t> rows_searched = 0;       ///< How many of its rows scans have tested by a filter.
  std::atomic<size_t>& memory_used;
};

}  // namespace winnow::parquet
