#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "parquet/reader/column_chunk.hpp"
#include "parquet/reader/plain_values.hpp"
#include "types/row_set.hpp"

namespace winnow::parquet {

/// A data page, checked and laid out so that any of its entries can be picked at once, in any order.
///
/// An entry is a value, a NULL or an empty list. In a leaf that doesn't repeat, each entry is a row.
struct DataPage {
  uint32_t entries = 0;
  uint8_t max_definition = 0;
  Buffer validity;     ///< Has a bit per entry, set for a value. It is absent if all entries are values.
  Buffer definitions;  ///< Has a level per entry. It is absent if `validity` is, or if that tells the levels.
  Buffer repetitions;  ///< Has a level per entry. It is absent if the leaf doesn't repeat.
  Buffer row_starts;   ///< If the leaf repeats, this has the entry at which each row starts, as a `uint32_t`.

  std::shared_ptr<const PlainValues> values;  ///< The page's own values, or the chunk's dictionary.
  bool is_dictionary_encoded = false;
  /// Has each entry's position in `values` as a `uint32_t`, or 0 for an entry that is not a value. It is absent if each
  /// position is the entry's own number.
  Buffer slots;

  uint32_t rows() const { return repetitions ? static_cast<uint32_t>(row_starts.size() / sizeof(uint32_t)) : entries; }
  /// Returns the entry at which a row starts, or the page's end for the row after its last.
  uint32_t StartOf(uint32_t row) const {
    if (!repetitions) {
      return row;
    }
    return row < rows() ? row_starts.As<uint32_t>()[row] : entries;
  }
  uint8_t Definition(size_t entry) const {
    if (definitions) {
      return definitions.data()[entry];
    }
    return !validity || GetBit(validity.As<uint64_t>(), entry) ? max_definition : 0;
  }
  uint8_t Repetition(size_t entry) const { return repetitions ? repetitions.data()[entry] : 0; }

  /// Leaves out the dictionary, which the chunk's pages share.
  size_t memory_used() const {
    const size_t of_values = is_dictionary_encoded ? 0 : values->data.size() + values->room_for_starts.size();
    return of_values + definitions.size() + repetitions.size() + row_starts.size() + slots.size();
  }

  /// Returns the positions in `values` of a batch of entries. The result may point into `scratch`.
  RowSet Slots(RowSet of_entries, PositionBatch& scratch) const;

  /// Calls `visit(i)` for each position `i` of the batch whose entry is not a value.
  template <class Visit>
  void ForEachNull(RowSet of_entries, const Visit& visit) const {
    if (!validity) {
      return;
    }
    const BatchMask nulls = Nulls(of_entries);
    for (size_t word = 0; word < MaskWords(of_entries.size()); ++word) {
      for (uint64_t bits = nulls[word]; bits != 0; bits &= bits - 1) {
        visit(word * 64 + std::countr_zero(bits));
      }
    }
  }

 private:
  BatchMask Nulls(RowSet of_entries) const;
};

using DictionarySource = std::function<std::shared_ptr<const PlainValues>()>;

/// Decodes a page from its bytes, header included. It must have `entries` entries, if that is given.
DataPage DecodeDataPage(Bytes page, const ColumnChunk& chunk, std::optional<uint32_t> entries,
                        const DictionarySource& dictionary, Allocator& allocator);

PlainValues DecodeDictionaryPage(Bytes page, const ColumnChunk& chunk, Allocator& allocator);

}  // namespace winnow::parquet
