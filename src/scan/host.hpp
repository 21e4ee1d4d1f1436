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

// What an engine (a host) implements so that the core can scan for it. An exception from any of these calls fails the
// scan, unless the call says otherwise.

/// A batch of rows in the host's memory, which one thread fills. The sink owns the writers that it returns, and they
/// must stay valid until the batch is complete.
class RowSink {
 public:
  virtual ~RowSink() = default;

  /// Returns the writer for the column at this position in the batch. Returns null for a column that the host fills in
  /// itself, as it may a file's constants.
  virtual ColumnWriter* Writer(size_t position) = 0;
  /// Returns a column of 64-bit integers for how many rows each row stands for, or null if the host has no use for it.
  /// The scan asks for it only for a batch of synthetic rows (see `Aggregation`). In any other, each row weighs 1.
  virtual ColumnWriter* Weights() { return nullptr; }
};

/// One thread's evaluator for a filter that the core has no kernel for, or for a computed column.
class HostExpression {
 public:
  virtual ~HostExpression() = default;

  /// Starts a new input batch and returns its sink, which the expression owns. The scan writes the filter's `columns`
  /// or the computed column's `inputs` to it, in that order, and then calls `Select` or `Evaluate`.
  virtual RowSink& NewInput() = 0;
  /// Evaluates a filter on the `count` input rows, which come from the table's file number `file`. Lists in `out` the
  /// positions of the rows that pass, ascending, and returns how many. To judge a whole file by its constants, the scan
  /// writes no column and asks for one row. It takes an exception from that call as the verdict "some".
  virtual size_t Select(size_t file, size_t count, uint32_t* out) = 0;
  /// Evaluates a computed column on the `count` input rows, and writes it to `out`. Strings must stay valid until the
  /// next `NewInput`.
  virtual void Evaluate(size_t file, size_t count, ColumnWriter& out) = 0;
};

/// What a scan needs of the engine that runs it. It must outlive the scan. Any thread may call it at any time,
/// including those of its `IoPool`.
class ScanHost {
 public:
  virtual ~ScanHost() = default;

  /// Returns the allocator for pages and other large buffers, so that they count against the host's memory limit.
  virtual Allocator& allocator() = 0;
  /// Returns a new evaluator for the `Filter` or `ScanColumn` that has this `host_id`. Each thread asks for its own.
  virtual std::unique_ptr<HostExpression> MakeExpression(size_t host_id) = 0;

  /// Returns a predicate on the request's columns that passes every row which the operators above still want, or
  /// nothing. It may tighten as the query runs.
  virtual std::optional<Predicate> CurrentHint() = 0;

  /// Returns a pool for prefetching, which the scan owns and drains when it ends. Returns null if the table's files are
  /// local, and so are best read when they are needed.
  virtual std::unique_ptr<IoPool> MakeIoPool() { return nullptr; }
  /// Returns how many prefetched bytes the scan may hold. It is asked only if there is a pool.
  virtual uint64_t ReadAheadBudget() { return 0; }

  /// Returns about how many bytes of decoded pages one thread may hold, beside a page or two of each column. With less,
  /// more pages may have to be decoded twice.
  virtual size_t PageBudget() { return size_t{32} << 20; }

  /// Throws if the query was cancelled.
  virtual void CheckInterrupt() = 0;
};

}  // namespace winnow
