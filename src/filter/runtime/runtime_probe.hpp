#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "filter/runtime/runtime_filter.hpp"
#include "filter/value_filter.hpp"

namespace winnow {

/// A runtime filter of any kind, made ready for columns of certain types. If it has one column, it is a `ValueTest`.
/// Immutable, so threads share it.
class RuntimeProbe final : public ValueTest {
 public:
  /// Throws `std::invalid_argument` unless the filter accepts the types.
  RuntimeProbe(std::shared_ptr<const RuntimeFilter> filter, std::span<const ColumnType> types);

  const RuntimeFilter& filter() const { return *filter_; }

  bool null_passes() const override { return filter_->columns[0].has_null; }
  void Mark(const uint8_t* values, size_t count, uint64_t* mask) const override;

  /// Lists those of `rows` that pass, given their keys by column. Returns how many.
  size_t Select(std::span<const ColumnBatch> keys, RowSet rows, uint32_t* out) const;

 private:
  std::shared_ptr<const RuntimeFilter> filter_;
  std::vector<Storage> storages_;
  std::vector<ValueFilter> ranges_;  ///< By column, unless there are hashes to go by.
};

}  // namespace winnow
