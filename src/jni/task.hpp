#pragma once

#include <cstddef>
#include <optional>

#include "jni/batch.hpp"
#include "jni/scan_part.hpp"
#include "scan/scan.hpp"

namespace winnow::jni {

/// Reads one of Spark's input partitions, a batch at a time. For one thread.
class Task final : private RowSink {
 public:
  Task(MessageReader& in, JavaObject host);

  /// A batch lasts until the next call.
  Scan::Step Next();

  const Slot* slots() const { return output_.slots(); }
  /// How many rows each row of the batch stands for, in 64 bits each. Null if each stands for itself.
  const uint8_t* weights() const { return has_weights_ ? weights_.values() : nullptr; }
  const ScanPart& part() const { return part_; }

 private:
  ColumnWriter* Writer(size_t position) override;
  ColumnWriter* Weights() override;
  Scan::Step NextOfSystemTable();

  ScanPart part_;
  size_t shown_columns_;  ///< The rest of the scan's output are the keys of its group limit.
  Batch output_;
  ColumnBatch weights_;
  bool has_weights_ = false;
  std::optional<Scan> scan_;
  std::optional<Scan::Worker> worker_;

  SystemRows system_rows_;
  size_t next_system_row_ = 0;
};

}  // namespace winnow::jni
