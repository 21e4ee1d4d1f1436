#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "filter/learned_bloom_filter.hpp"
#include "filter/value_filter.hpp"
#include "parquet/reader/chunk_reader.hpp"
#include "parquet/reader/conversion.hpp"
#include "prune/verdict.hpp"
#include "types/column_writer.hpp"

namespace winnow::parquet {

/// Decodes and filters chosen rows of one chunk, a batch at a time. It loads only the pages that hold them.
/// Not thread-safe.
class LeafReader {
 public:
  LeafReader(const ColumnChunk& chunk, Conversion conversion, const ReadContext& context)
      : pages_(chunk, context), conversion_(std::move(conversion)) {}

  ChunkReader& pages() { return pages_; }

  /// Writes a batch of a page's entries to `out`, from position `at` on.
  void CopyEntries(const DataPage& page, RowSet entries, ColumnWriter& out, size_t at);

  // A filter must outlive the reader, which remembers the codes that pass.

  /// Marks the entries of a batch that are values and pass the filter.
  void MarkEntries(const DataPage& page, RowSet entries, const ValueTest& filter, BatchMask& mask);
  /// Returns the verdict on the chunk's non-NULL values, which is "some" unless the dictionary holds them all.
  Verdict JudgeDictionary(const ValueTest& filter);

  // The remaining calls are only for a leaf that doesn't repeat.

  void Read(RowSet rows, ColumnWriter& out);

  struct CodesRead {
    bool has_all_codes = true;  ///< It is false if some of the rows aren't dictionary-encoded.
    bool has_nulls = false;
  };
  /// Writes each row's dictionary code, which for NULL is the dictionary's size.
  CodesRead ReadCodes(RowSet rows, uint32_t* codes);
  /// Returns the codes where they lie, if the rows are neighbours in a dictionary-encoded page without NULLs, and
  /// otherwise none. They last until the page is dropped.
  std::span<const uint32_t> CodesInPlace(RowSet rows);
  /// Returns the dictionary in the column's `Storage`. The chunk must have one.
  const std::shared_ptr<const DecodedDictionary>& Decoded();
  /// Returns the same values, but where they lie if they need no conversion. They may not be aligned.
  std::span<const uint8_t> DictionaryValues();

  /// Lists the rows that pass in `out`, which must not overlap `rows`, and returns how many. On a dictionary-encoded
  /// page it tests codes, and adds those rows to `tested_by_code`.
  size_t Select(RowSet rows, const ValueTest& filter, uint32_t* out, uint64_t& tested_by_code);

  /// Builds a Bloom filter of the chunk's values, if it is worth its time and room.
  std::optional<LearnedBloomFilter> LearnBloomFilter();

  /// Returns the dictionary's entries, if it holds all the chunk's values and has at most `max_entries`.
  std::optional<std::vector<Scalar>> ListDictionary(size_t max_entries);

 private:
  struct PassingCodes {
    std::vector<uint64_t> mask;
    size_t count = 0;
    /// Is set if the passing codes are consecutive, as a single one is. A range test then replaces the look-up.
    std::optional<RowRange> run;
  };

  /// The values of a page that pass, for a test that takes them all at once.
  struct PassingValues {
    std::weak_ptr<const PlainValues> of;
    std::vector<uint64_t> mask;
    bool has_any = false;
  };

  template <class Visit>
  void ForEachPage(RowSet rows, const Visit& visit);
  bool IsWorthDecoding(const DataPage& page, size_t entries);
  bool OfferCodes(RowSet rows, ColumnWriter& out);
  const PassingCodes& CodesPassing(const ValueTest& filter);
  void MarkCodes(RowSet codes, const ValueTest& filter, BatchMask& mask);
  void MarkValues(const DataPage& page, RowSet slots, const ValueTest& filter, BatchMask& mask);
  bool CanMarkPacked(const PlainValues& values, const ValueTest& filter) const;

  ChunkReader pages_;
  Conversion conversion_;
  std::shared_ptr<const DecodedDictionary> decoded_;
  size_t dictionary_lookups_ = 0;
  std::unordered_map<const ValueTest*, PassingCodes> passing_codes_;
  std::unordered_map<const ValueTest*, PassingValues> passing_values_;
};

}  // namespace winnow::parquet
