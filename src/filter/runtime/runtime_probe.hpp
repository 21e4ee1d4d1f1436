#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "filter/runtime/runtime_filter.hpp"
#include "filter/value_filter.hpp"

namespace winnow {

/// Tests rows against a runtime filter of any kind, for columns of given types. It may be used as a `ValueTest` only if
/// the filter has one column. Immutable, so threads share it.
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
  std::vector<ValueFilter> ranges_;  ///< Has one for each column, or is empty if the filter has hashes.
};

}  // namespace winnow
