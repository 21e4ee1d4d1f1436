#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "io/io_task.hpp"
#include "prune/predicate.hpp"
#include "types/buffer.hpp"
#include "types/column_writer.hpp"

namespace winnow {

/// A batch of rows in the host's memory.
class RowSink {
 public:
  virtual ~RowSink() = default;

  /// Null for a column that the host fills in itself, as it does a file's constants.
  virtual ColumnWriter* Writer(size_t position) = 0;
  /// Returns a column of 64-bit integers for how many rows each row stands for, or null if the host has no use for it.
  /// The scan asks for it only for a batch of synthetic rows (see `Aggregation`). In any other, each row weighs 1.
  virtual ColumnWriter* Weights() { return nullptr; }
};

/// One thread's evaluator for a filter that the core has no kernel for, or for a computed column.
class HostExpression {
 public:
  virtual ~HostExpression() = default;

  /// An empty batch, for the expression's columns.
  virtual RowSink& NewInput() = 0;
  /// Lists the positions in that batch of the rows that pass, ascending, and returns how many.
  virtual size_t Select(size_t file, size_t count, uint32_t* out) = 0;
  /// Writes the value in each row of that batch. Strings last until the next input.
  virtual void Evaluate(size_t file, size_t count, ColumnWriter& out) = 0;
};

/// What a scan needs of the engine that runs it. Thread-safe.
class ScanHost {
 public:
  virtual ~ScanHost() = default;

  virtual Allocator& allocator() = 0;
  virtual std::unique_ptr<HostExpression> MakeExpression(size_t host_id) = 0;

  /// The rows that operators above still want, if they say. It may tighten as the query runs.
  virtual std::optional<Predicate> CurrentHint() = 0;

  /// Null if the table's files are near, and so are best read when they are needed.
  virtual std::unique_ptr<IoPool> MakeIoPool() { return nullptr; }
  /// The most bytes to hold that were asked for before they were needed.
  virtual uint64_t ReadAheadBudget() { return 0; }

  /// About the most bytes of decoded pages for one thread to hold, beside a page or two of each column.
  virtual size_t PageBudget() { return size_t{32} << 20; }

  /// Throws if the query was cancelled.
  virtual void CheckInterrupt() = 0;
};

}  // namespace winnow
