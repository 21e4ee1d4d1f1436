#include "filter/runtime/runtime_filter.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>

namespace winnow {
namespace {

bool IsInteger(const ColumnType& type) { return type.is_signed_integer() || type.is_unsigned_integer(); }

void AddTo(BloomFilter& bloom, const HashFilter& part) {
  if (const auto* set = dynamic_cast<const ExactSet*>(&part)) {
    bloom.Add(set->hashes());
  } else {
    bloom.Add(dynamic_cast<const BloomFilter&>(part));
  }
}

std::shared_ptr<const HashFilter> MergeHashes(const HashFilter& a, const HashFilter& b) {
  const auto* set_a = dynamic_cast<const ExactSet*>(&a);
  const auto* set_b = dynamic_cast<const ExactSet*>(&b);
  if (set_a != nullptr && set_b != nullptr) {
    std::vector<uint64_t> hashes;
    std::ranges::set_union(set_a->hashes(), set_b->hashes(), std::back_inserter(hashes));
    return std::make_shared<ExactSet>(std::move(hashes));
  }
  const size_t bytes = std::max(set_a == nullptr ? a.memory_used() : 0, set_b == nullptr ? b.memory_used() : 0);
  auto bloom = std::make_shared<BloomFilter>(bytes / sizeof(BloomBlock));
  AddTo(*bloom, a);
  AddTo(*bloom, b);
  return bloom;
}

}  // namespace

bool RuntimeFilter::Column::Accepts(const ColumnType& probed) const {
  return (IsInteger(type) && IsInteger(probed)) || (type.is_float() && probed.is_float()) ||
         (type.id == probed.id && type.scale == probed.scale && StorageOf(type) == StorageOf(probed));
}

size_t RuntimeFilter::memory_used() const {
  size_t used = hashes ? hashes->memory_used() : 0;
  for (const Column& column : columns) {
    for (const Scalar& flip : column.ranges.flips()) {
      const auto* text = std::get_if<std::string>(&flip);
      used += sizeof(Scalar) + (text == nullptr ? 0 : text->size());
    }
  }
  return used;
}

RuntimeFilter RuntimeFilter::Merge(const RuntimeFilter& a, const RuntimeFilter& b) {
  const auto are_alike = [](const Column& x, const Column& y) { return x.match == y.match && x.Accepts(y.type); };
  if (!std::ranges::equal(a.columns, b.columns, are_alike)) {
    throw std::invalid_argument("runtime filters on different keys can't be merged");
  }
  if (a.keys == 0 || b.keys == 0) {
    return a.keys == 0 ? b : a;
  }
  RuntimeFilter merged{.columns = a.columns,
                       .hashes = a.hashes && b.hashes ? MergeHashes(*a.hashes, *b.hashes) : nullptr,
                       .keys = a.keys + b.keys};
  for (size_t i = 0; i < merged.columns.size(); ++i) {
    merged.columns[i].ranges = a.columns[i].ranges.Union(b.columns[i].ranges);
    merged.columns[i].has_null |= b.columns[i].has_null;
  }
  return merged;
}

}  // namespace winnow
