#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "parquet/metadata/page_layout.hpp"
#include "parquet/reader/column_chunk.hpp"
#include "parquet/reader/data_page.hpp"
#include "types/row_set.hpp"

namespace winnow::parquet {

/// Loads the pages of one chunk on demand, in any order, and holds them until told to let go. Not thread-safe.
class ChunkReader {
 public:
  struct LocatedPage {
    std::shared_ptr<const DataPage> page;
    size_t index = 0;
    RowRange rows;  ///< The rows that start in the page.
  };

  ChunkReader(const ColumnChunk& chunk, const ReadContext& context)
      : chunk_(chunk), context_(context), layout_(chunk, context) {}

  const ColumnChunk& chunk() const { return chunk_; }
  Allocator& allocator() const { return context_.allocator; }
  PageLayout& layout() { return layout_; }

  /// Returns the page in which `row` starts, and loads it if need be.
  const LocatedPage& PageOf(uint32_t row);
  /// Returns the next page if that may continue the last row of `page`, and otherwise null. Only old writers split
  /// rows.
  const LocatedPage* Continuation(const LocatedPage& page);
  const std::shared_ptr<const PlainValues>& Dictionary();
  /// Reads as much of a chunk of floats as it takes to tell whether it has a NaN.
  bool IsFreeOfNans();

  /// Loads the pages that hold `rows`, from the first row on or from the last back. It stops once the pages after the
  /// first take more than `bytes`. Returns how many of the rows the loaded pages cover.
  size_t Load(RowSet rows, size_t bytes, bool backwards);
  /// Returns the memory of the pages that it holds, not counting the first.
  size_t surplus_bytes() const;

  /// Says that the pages up to this row will be wanted, so that neighbours are read in one request.
  void ExpectUpTo(uint32_t end_row) { expected_end_ = end_row; }
  /// Lets go of the pages that hold neither any of `rows` nor the row after them.
  void KeepOnly(RowRange rows);

 private:
  void FindPages();
  void UseDirectory(const PageDirectory& directory);
  const LocatedPage& FindPageOf(uint32_t row);
  /// Is called after a page fails to decode. If the page index was at fault, it switches to the page headers and
  /// returns true.
  bool TryHeadersInPlaceOfIndex();
  const LocatedPage& Page(size_t index);
  uint64_t ReadAheadEnd(size_t index) const;
  void LearnNans(const DataPage& page, size_t index);
  void LearnBounds(const DataPage& page, size_t index) const;

  const ColumnChunk& chunk_;
  const ReadContext& context_;
  PageLayout layout_;
  const PageDirectory* directory_ = nullptr;
  /// The first row of each page, as in the directory. If the directory lacks them, this grows as pages are decoded.
  std::vector<uint32_t> first_rows_;
  uint32_t expected_end_ = 0;

  std::shared_ptr<const PlainValues> dictionary_;
  std::map<size_t, LocatedPage> pages_;
  size_t pages_decoded_up_to_ = 0;  ///< One past the highest index of a decoded page.

  bool looks_for_nans_ = false;
  std::vector<bool> is_free_of_nans_;  ///< Has a flag for each page.
  size_t pages_free_of_nans_ = 0;
};

}  // namespace winnow::parquet
