#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "lake/table.hpp"
#include "scan/host.hpp"
#include "scan/request.hpp"

namespace winnow::jni {

/// Tells the JVM where one column's values are. NativeVector.scala reads them in place, and knows this layout.
struct Slot {
  const uint8_t* values = nullptr;
  const uint64_t* validity = nullptr;  ///< Null if no row is NULL.
  size_t count = 0;
};

/// Holds a batch of rows for some of a scan's columns, outside the JVM's heap. Each column has a slot, which is
/// followed by the slots of its children.
class Batch final : public RowSink {
 public:
  /// `chosen` has the numbers of the columns to hold. `columns` must outlive the batch.
  Batch(const std::vector<ScanColumn>& columns, std::span<const size_t> chosen);

  ColumnWriter* Writer(size_t position) override;
  /// Fills in the file constants, such as partition keys. The scan leaves them out, as `Writer` gives null for them.
  void WriteConstants(Table& table, size_t file, size_t count);

  const Slot* slots() const { return slots_.data(); }

 private:
  class Vector final : public ColumnWriter {
   public:
    Vector(const ColumnType& type, Slot*& next_slot);

    void Start(size_t count) override;
    uint8_t* Values() override { return values_.data(); }
    uint64_t* Validity() override;
    ColumnWriter& Child(size_t index) override { return *children_[index]; }
    void Retain(const std::shared_ptr<const Buffer>& strings) override;

   private:
    Slot& slot_;
    size_t width_;
    Buffer values_;
    std::vector<uint64_t> validity_;
    std::vector<std::shared_ptr<const Buffer>> retained_;
    std::vector<std::unique_ptr<Vector>> children_;
  };

  const std::vector<ScanColumn>& columns_;
  std::vector<size_t> chosen_;
  std::vector<Slot> slots_;
  std::deque<Vector> vectors_;
  // The file whose constants the vectors hold, and for how many rows. Its later batches needn't write them again.
  size_t constants_file_ = 0;
  size_t constants_count_ = 0;
};

}  // namespace winnow::jni
