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
    RowRange rows;  ///< Those that start in it.
  };

  ChunkReader(const ColumnChunk& chunk, const ReadContext& context)
      : chunk_(chunk), context_(context), layout_(chunk, context) {}

  const ColumnChunk& chunk() const { return chunk_; }
  Allocator& allocator() const { return context_.allocator; }
  PageLayout& layout() { return layout_; }

  /// The page in which `row` starts.
  const LocatedPage& PageOf(uint32_t row);
  /// The page after `page`, if it may go on with that one's last row; only old writers split rows. Otherwise null.
  const LocatedPage* Continuation(const LocatedPage& page);
  const std::shared_ptr<const PlainValues>& Dictionary();

  /// Loads the pages that hold `rows`, from the first row on or from the last back, but stops once those after the
  /// first page take more than `bytes`. Returns how many of the rows it has come to.
  size_t Load(RowSet rows, size_t bytes, bool backwards);
  /// The bytes of the pages that it holds beside the first.
  size_t surplus_bytes() const;

  /// Says that the pages up to this row will be wanted, so that neighbours are read in one request.
  void ExpectUpTo(uint32_t end_row) { expected_end_ = end_row; }
  /// Lets go of the pages that hold neither any of `rows` nor the row after them.
  void KeepOnly(RowRange rows);

 private:
  void FindPages();
  void UseDirectory(const PageDirectory& directory);
  const LocatedPage& FindPageOf(uint32_t row);
  /// After a page failed to decode: whether that was the page index's fault, and the headers now stand in for it.
  bool TryHeadersInPlaceOfIndex();
  const LocatedPage& Page(size_t index);
  uint64_t ReadAheadEnd(size_t index) const;
  void LearnNans(const DataPage& page, size_t index);
  void LearnBounds(const DataPage& page, size_t index) const;

  const ColumnChunk& chunk_;
  const ReadContext& context_;
  PageLayout layout_;
  const PageDirectory* directory_ = nullptr;
  /// As in the directory. If that doesn't know them, as far as the pages have been decoded.
  std::vector<uint32_t> first_rows_;
  uint32_t expected_end_ = 0;

  std::shared_ptr<const PlainValues> dictionary_;
  std::map<size_t, LocatedPage> pages_;
  size_t pages_decoded_up_to_ = 0;  ///< One past the highest index.

  bool looks_for_nans_ = false;
  std::vector<bool> is_free_of_nans_;  ///< By page.
  size_t pages_free_of_nans_ = 0;
};

}  // namespace winnow::parquet
