#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "prune/predicate.hpp"
#include "types/column_type.hpp"
#include "types/column_writer.hpp"

namespace winnow {

/// Strings as they lie in a page. String `i` starts at `starts[i]`, and ends `gap` bytes before the next one starts.
/// `Buffer::kPadding` bytes past the last may be read.
struct PackedStrings {
  const uint8_t* data = nullptr;
  std::span<const uint32_t> starts;  ///< It has one more entry than there are strings.
  uint32_t gap = 0;

  size_t size() const { return starts.size() - 1; }
  uint32_t End(size_t i) const { return starts[i + 1] - gap; }
};

/// A test of one column's values, which a reader can apply to a dictionary as well as to rows. Several threads may call
/// it at once. It must not throw, as it also sees values that no wanted row has. Readers remember its results by its
/// address, so it must outlive them and always give the same answers.
class ValueTest {
 public:
  virtual ~ValueTest() = default;

  /// Whether a NULL row passes. The reader applies this itself, as `Mark` sees only values.
  virtual bool null_passes() const = 0;
  /// Sets bit `i` of `mask`, which starts out clear, if value `i` passes. The values are in the column's `Storage` and
  /// needn't be aligned. A dictionary may have more than `kBatchRows` of them.
  virtual void Mark(const uint8_t* values, size_t count, uint64_t* mask) const = 0;

  /// Whether testing all the strings of a page where they lie is cheaper than decoding a few of them.
  virtual bool takes_packed_strings() const { return false; }
  /// Returns false if no part of these bytes, which are followed by padding, is a string that passes.
  virtual bool MayPassWithin(std::span<const uint8_t> /*bytes*/) const { return true; }
  /// Is like `Mark`, for a test that `takes_packed_strings`.
  virtual void MarkPacked(const PackedStrings& /*strings*/, uint64_t* /*mask*/) const {}
};

/// A `ColumnTest`, compiled for the way its column is stored. Immutable, so threads share it.
class ValueFilter final : public ValueTest {
 public:
  ValueFilter(const ColumnTest& test, Storage storage);

  size_t column() const { return column_; }
  bool null_passes() const override { return null_passes_; }
  void Mark(const uint8_t* values, size_t count, uint64_t* mask) const override;
  bool takes_packed_strings() const override { return !listed_strings_.empty(); }
  void MarkPacked(const PackedStrings& strings, uint64_t* mask) const override;

  /// Marks the rows of a batch that pass, NULLs included.
  void Mark(const ColumnBatch& batch, BatchMask& mask) const;

  /// Lists those of `rows` that pass, given their values in `batch`. Returns how many.
  size_t Select(const ColumnBatch& batch, RowSet rows, uint32_t* out) const;

 private:
  /// The keys, or the bits of doubles, from `low` to `low + span`, modulo 2^64.
  struct KeyRange {
    uint64_t low;
    uint64_t span;
  };

  ptrdiff_t CountFlipsUpTo(std::string_view text) const;
  void CompileRanges();
  void AddRange(Int128 low, Int128 end);
  void AddRangesOfDoubles(Int128 low, Int128 end);
  void CompileHashedMembers(const ValueSet& values);
  template <class T>
  void MarkInRanges(const uint8_t* values, size_t count, uint64_t* mask) const;
  template <class T>
  void MarkBySearch(const uint8_t* values, size_t count, uint64_t* mask) const;

  size_t column_;
  Storage storage_;
  bool null_passes_;
  bool starts_inside_;
  std::vector<Int128> number_flips_;
  std::vector<std::string> string_flips_;
  std::vector<uint64_t> flip_heads_;         ///< The first eight bytes of each of those.
  std::vector<std::string> listed_strings_;  ///< The members of a short list, or of its complement.

  /// Set if the ranges are few enough for a vector pass each. Otherwise each value is searched for.
  bool uses_ranges_ = false;
  std::vector<KeyRange> ranges_;
  /// For a long list of numbers or its complement, this has a bit at each listed number's hash, which spares most
  /// searches.
  std::vector<uint64_t> hashed_members_;
  int hash_shift_ = 0;
};

}  // namespace winnow
