#pragma once

#include <cstddef>
#include <cstdint>

#include "scan/read/row_matcher.hpp"

namespace winnow {

/// The most rows that are worked through before the host has its thread back, or that one batch is spread over.
/// It bounds both the wait for an interrupt and the pages held.
inline constexpr uint32_t kRowsPerTurn = 128 * 1024;

/// Delivers what is wanted of one row group, a batch at a time.
class Cursor {
 public:
  virtual ~Cursor() = default;

  virtual const RowGroupTask& task() const = 0;
  virtual bool is_done() const = 0;

  /// Writes the next batch and returns its size. That may be 0 though more is to come.
  virtual size_t Next(RowMatcher& matcher, RowSink& sink) = 0;
};

}  // namespace winnow
