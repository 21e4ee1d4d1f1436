#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace winnow {

/// The most rows that are filtered or decoded in one call. It is DuckDB's vector size, so a batch fits one vector.
inline constexpr size_t kBatchRows = 2048;

/// Room for a batch of positions, and for the lanes that a kernel may write past them.
using PositionBatch = std::array<uint32_t, kBatchRows + 16>;

/// The rows from `first` up to, but not including, `end`.
struct RowRange {
  uint32_t first = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - first; }
};

/// Positions in a column, as a contiguous run or as a list that the caller keeps alive (a selection vector). Row
/// numbers always ascend, but dictionary codes needn't.
class RowSet {
 public:
  RowSet() = default;
  static RowSet Run(uint32_t first, size_t count) { return {nullptr, first, count}; }
  static RowSet Run(RowRange range) { return Run(range.first, range.size()); }
  static RowSet List(const uint32_t* positions, size_t count) { return {positions, 0, count}; }

  /// Takes strictly ascending positions, and makes them a run if they have no gap.
  static RowSet Ascending(std::span<const uint32_t> rows) {
    const bool is_run = !rows.empty() && rows.back() - rows.front() == rows.size() - 1;
    return is_run ? Run(rows.front(), rows.size()) : List(rows.data(), rows.size());
  }

  size_t size() const { return count_; }
  bool empty() const { return count_ == 0; }
  bool is_run() const { return list_ == nullptr; }
  const uint32_t* list() const { return list_; }
  uint32_t operator[](size_t i) const { return is_run() ? first_ + static_cast<uint32_t>(i) : list_[i]; }
  uint32_t front() const { return (*this)[0]; }
  uint32_t back() const { return (*this)[count_ - 1]; }

  /// Returns at most `count` positions, from the one at `offset` on.
  RowSet Slice(size_t offset, size_t count) const {
    count = std::min(count, count_ - offset);
    return is_run() ? Run((*this)[offset], count) : List(list_ + offset, count);
  }

  /// Returns the positions that are less than `end`. The set must be ascending.
  RowSet Before(uint32_t end) const {
    if (is_run()) {
      return Slice(0, end > first_ ? end - first_ : 0);
    }
    return Slice(0, std::lower_bound(list_, list_ + count_, end) - list_);
  }

  /// Calls `visit(i, position)` for each position, in a loop that doesn't test for the two forms.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    const auto [list, first, count] = *this;
    if (list == nullptr) {
      for (size_t i = 0; i < count; ++i) {
        visit(i, first + i);
      }
    } else {
      for (size_t i = 0; i < count; ++i) {
        visit(i, size_t{list[i]});
      }
    }
  }

 private:
  RowSet(const uint32_t* list, uint32_t first, size_t count) : list_(list), first_(first), count_(count) {}

  const uint32_t* list_ = nullptr;
  uint32_t first_ = 0;
  size_t count_ = 0;
};

// Bit masks hold one bit per row, least significant first.
using BatchMask = std::array<uint64_t, kBatchRows / 64>;

constexpr size_t MaskWords(size_t bits) { return (bits + 63) / 64; }
inline bool GetBit(const uint64_t* mask, size_t i) { return ((mask[i / 64] >> (i % 64)) & 1) != 0; }
inline void OrBit(uint64_t* mask, size_t i, bool bit) { mask[i / 64] |= static_cast<uint64_t>(bit) << (i % 64); }
inline void ClearBitIf(uint64_t* mask, size_t i, bool clear) {
  mask[i / 64] &= ~(static_cast<uint64_t>(clear) << (i % 64));
}

}  // namespace winnow
