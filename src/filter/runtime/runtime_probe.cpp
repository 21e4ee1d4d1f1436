#include "filter/runtime/runtime_probe.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <stdexcept>
#include <utility>

#include "filter/kernels/kernels.hpp"
#include "filter/runtime/key_hash.hpp"

namespace winnow {

RuntimeProbe::RuntimeProbe(std::shared_ptr<const RuntimeFilter> filter, std::span<const ColumnType> types)
    : filter_(std::move(filter)) {
  if (!std::ranges::equal(filter_->columns, types, &RuntimeFilter::Column::Accepts)) {
    throw std::invalid_argument("a runtime filter can't be put to columns of other types than its keys'");
  }
  for (size_t i = 0; i < types.size(); ++i) {
    storages_.push_back(StorageOf(types[i]));
    if (!filter_->hashes) {
      ranges_.emplace_back(filter_->columns[i].TestOf(i), storages_[i]);
    }
  }
}

void RuntimeProbe::Mark(const uint8_t* values, size_t count, uint64_t* mask) const {
  if (!filter_->hashes) {
    ranges_[0].Mark(values, count, mask);
    return;
  }
  std::array<uint64_t, kBatchRows> hashes;
  for (size_t first = 0; first < count; first += hashes.size()) {
    const size_t size = std::min(hashes.size(), count - first);
    HashValues(storages_[0], values + first * WidthOf(storages_[0]), size, hashes.data());
    filter_->hashes->Mark(hashes.data(), size, mask + first / 64);
  }
}

size_t RuntimeProbe::Select(std::span<const ColumnBatch> keys, RowSet rows, uint32_t* out) const {
  BatchMask mask{};
  if (filter_->hashes) {
    std::array<uint64_t, kBatchRows> hashes;
    for (size_t i = 0; i < keys.size(); ++i) {
      HashColumn(storages_[i], keys[i], i == 0, hashes.data());
    }
    filter_->hashes->Mark(hashes.data(), rows.size(), mask.data());
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!ranges_.empty()) {
      BatchMask in_ranges{};
      ranges_[i].Mark(keys[i], in_ranges);
      std::ranges::transform(in_ranges, i == 0 ? in_ranges : mask, mask.begin(), std::bit_and());
    } else if (!filter_->columns[i].has_null) {
      keys[i].ForEachNull([&](size_t row) { ClearBitIf(mask.data(), row, true); });
    }
  }
  return ActiveKernels().select(mask.data(), rows, out);
}

}  // namespace winnow
