#pragma once

#include <cstddef>
#include <optional>

#include "jni/batch.hpp"
#include "jni/scan_part.hpp"
#include "scan/scan.hpp"

namespace winnow::jni {

/// Reads one of Spark's input partitions, a batch at a time. Only one thread may use it.
class Task final : private RowSink {
 public:
  Task(MessageReader& in, JavaObject host);

  /// Advances the scan by a step. The batch in `slots` and `weights` stays valid until the next call.
  Scan::Step Next();

  const Slot* slots() const { return output_.slots(); }
  /// Returns how many rows each row of the batch stands for, as 64-bit integers. It is null if each stands for itself.
  const uint8_t* weights() const { return has_weights_ ? weights_.values() : nullptr; }
  const ScanPart& part() const { return part_; }

 private:
  ColumnWriter* Writer(size_t position) override;
  ColumnWriter* Weights() override;
  Scan::Step NextOfSystemTable();

  ScanPart part_;
  size_t shown_columns_;  ///< How many output columns Spark sees. The rest are the keys of the group limit.
  Batch output_;
  ColumnBatch weights_;
  bool has_weights_ = false;
  std::optional<Scan> scan_;
  std::optional<Scan::Worker> worker_;

  SystemRows system_rows_;
  size_t next_system_row_ = 0;
};

}  // namespace winnow::jni
