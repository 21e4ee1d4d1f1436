#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "filter/runtime/key_ranges.hpp"
#include "filter/runtime/runtime_filter.hpp"
#include "types/column_writer.hpp"

namespace winnow {

struct RuntimeFilterOptions {
  /// A larger filter stays selective for more keys, but takes more memory and misses the CPU's cache more often.
  size_t max_bytes = size_t{16} << 20;
  /// A lower rate takes more bits for each key. A false positive costs only a row that the join then drops.
  double false_positive_rate = 0.01;
  /// How many finished filters are to be merged. A Bloom filter can't grow then, so each leaves room for the others.
  size_t parts = 1;
};

/// Collects keys, and chooses the filter's kind from them: ranges if they are dense, a set if they are few, or else a
/// Bloom filter. When memory runs short, a set gives way to a Bloom filter, and that to ranges alone. Not thread-safe.
class RuntimeFilterBuilder {
 public:
  /// Only the columns' types and matches are used. A column whose match is an inequality must be the only one,
  /// unless `kAtLeast` is followed by `kAtMost`. Those two are the ends of ranges of numbers, and give a filter of one
  /// column that passes their union.
  RuntimeFilterBuilder(std::vector<RuntimeFilter::Column> columns, const RuntimeFilterOptions& options);

  /// Takes a batch of keys, with one `ColumnBatch` for each column.
  void Add(std::span<const ColumnBatch> keys);
  /// Takes the keys of another builder with the same columns and options, such as another thread's.
  void Add(RuntimeFilterBuilder other);

  uint64_t keys() const { return filter_.keys; }

  RuntimeFilter Finish() &&;

 private:
  using Ranges = std::variant<NumberRanges, StringRanges>;

  /// Adds the hashes that aren't among the recent ones, and returns their rows.
  RowSet AddFreshHashes(std::span<const ColumnBatch> keys, RowSet rows, PositionBatch& fresh);
  bool takes_ranges() const { return !is_equality_ && filter_.columns.size() == 2; }
  void AddRanges(std::span<const ColumnBatch> ends, RowSet rows);
  void AddToRanges(size_t column, const ColumnBatch& values, RowSet rows);
  void AddHashes(std::span<const uint64_t> hashes);
  BloomFilter& StartBloom();
  std::shared_ptr<const HashFilter> FinishHashes();

  RuntimeFilter filter_;
  RuntimeFilterOptions options_;
  size_t bytes_for_hashes_;
  std::vector<Ranges> ranges_;

  bool is_equality_;
  std::vector<uint64_t> hashes_;
  std::vector<uint64_t> recent_;      ///< A direct-mapped cache of hashes, which keeps most repeats out of `hashes_`.
  std::optional<BloomFilter> bloom_;  ///< Takes the place of `hashes_` once that outgrows its memory.
};

}  // namespace winnow
