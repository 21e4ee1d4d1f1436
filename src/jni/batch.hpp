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

/// Where the JVM finds one column's batch, which it reads in place: see NativeVector.scala.
struct Slot {
  const uint8_t* values = nullptr;
  const uint64_t* validity = nullptr;  ///< Null if no row is NULL.
  size_t count = 0;
};

/// A batch of some of a scan's columns. It has a slot for each, followed by those of its children.
class Batch final : public RowSink {
 public:
  /// `columns` must outlive it.
  Batch(const std::vector<ScanColumn>& columns, std::span<const size_t> chosen);

  ColumnWriter* Writer(size_t position) override;
  /// Fills in the columns that have no writer.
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
  size_t constants_file_ = 0;
  size_t constants_count_ = 0;
};

}  // namespace winnow::jni
