#pragma once

#include <cstddef>
#include <cstdint>

#include "scan/read/row_matcher.hpp"

namespace winnow {

/// The most rows that are worked through before the host has its thread back, or that one batch is spread over.
/// It bounds both the wait for an interrupt and the pages held.
inline constexpr uint32_t kRowsPerTurn = 128 * 1024;

/// Delivers the wanted rows of one row group, a batch at a time. One worker at a time owns it.
class Cursor {
 public:
  virtual ~Cursor() = default;

  /// Returns the row group. The reference lasts as long as the cursor.
  virtual const RowGroupTask& task() const = 0;
  /// Whether all rows have been delivered. A worker may also drop a cursor before that.
  virtual bool is_done() const = 0;

  /// Writes the next batch to `sink` and returns its size, which may be 0 though more is to come. It should work
  /// through no more than about `kRowsPerTurn` rows. If it throws a `FormatError`, the caller adds the file's name.
  virtual size_t Next(RowMatcher& matcher, RowSink& sink) = 0;
};

}  // namespace winnow
