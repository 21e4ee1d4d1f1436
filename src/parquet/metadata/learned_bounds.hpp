#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "parquet/metadata/schema.hpp"
#include "parquet/metadata/statistics.hpp"

namespace winnow::parquet {

struct DataPage;

/// The true bounds and NULL count of a chunk that is not inside a list, gathered from its pages as any query happens to
/// decode them. Each page is counted once. Thread-safe.
class LearnedBounds {
 public:
  LearnedBounds(const Leaf& leaf, uint32_t rows) : leaf_(leaf), rows_left_(rows) {}

  /// Returns null until every page has been seen.
  const ChunkSummary* summary() const { return is_complete_.load(std::memory_order_acquire) ? &so_far_ : nullptr; }

  /// Takes in the page that lies at `offset` in the file. Returns how many more bytes of memory this now holds.
  size_t Add(uint64_t offset, const DataPage& page) const;
  /// Takes what an earlier process has learned, in place of the pages that are yet to be seen.
  void Recall(ChunkSummary summary) const;

 private:
  const Leaf& leaf_;
  mutable std::mutex mutex_;
  mutable std::vector<uint64_t> seen_;  ///< The offsets of the pages seen so far, in ascending order.
  mutable uint32_t rows_left_;
  mutable ChunkSummary so_far_{.bounds = {.may_have_values = false, .may_have_nulls = false}, .null_count = 0};
  mutable std::atomic<bool> is_complete_ = false;
};

}  // namespace winnow::parquet
