#include "parquet/metadata/learned_bounds.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "parquet/reader/conversion.hpp"
#include "parquet/reader/data_page.hpp"

namespace winnow::parquet {
namespace {

/// Longer strings are truncated, as writers do. That caps the memory of a cached bound, but makes it inexact.
constexpr size_t kMaxBoundBytes = 256;

uint32_t CountNulls(const DataPage& page) {
  uint32_t nulls = page.validity ? page.entries : 0;
  for (size_t word = 0; page.validity && word < MaskWords(page.entries); ++word) {
    nulls -= std::popcount(page.validity.As<uint64_t>()[word]);
  }
  return nulls;
}

/// Returns the dictionary codes that a page uses. A categorical column's dictionary may have unused entries too.
std::vector<uint32_t> UsedCodes(const DataPage& page) {
  std::vector<uint32_t> used;
  std::vector<uint8_t> is_used(page.values->count);
  const uint32_t* codes = page.slots.As<uint32_t>();
  const uint64_t* validity = page.validity ? page.validity.As<uint64_t>() : nullptr;
  for (uint32_t entry = 0, entries = page.entries; entry < entries; ++entry) {
    if (is_used[codes[entry]] == 0 && (validity == nullptr || GetBit(validity, entry))) {
      is_used[codes[entry]] = 1;
      used.push_back(codes[entry]);
    }
  }
  return used;
}

ColumnBounds BoundsOfStrings(const Conversion& conversion, const PlainValues& values, RowSet positions) {
  const auto at = [&](size_t position) {
    const std::span<const uint8_t> bytes = values.At(position);
    return std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  std::array<uint32_t, 2> ends{positions.front(), positions.front()};
  std::string_view min = at(ends[0]);
  std::string_view max = min;
  positions.ForEach([&](size_t /*i*/, size_t position) {
    if (const std::string_view value = at(position); value > max) {
      max = value;
      ends[1] = static_cast<uint32_t>(position);
    } else if (value < min) {
      min = value;
      ends[0] = static_cast<uint32_t>(position);
    }
  });
  std::array<uint8_t, 2 * sizeof(StringRef)> converted{};
  conversion.Apply(values, RowSet::List(ends.data(), ends.size()), converted.data());  // Throws for invalid text.
  // One byte more tells a string that has to be cut from one that just fits.
  return ColumnBounds::Between(std::string(min.substr(0, kMaxBoundBytes + 1)),
                               std::string(max.substr(0, kMaxBoundBytes + 1)));
}

/// Returns the bounds of one batch. As in Parquet, NaN is left out of the upper bound, unless all values are NaN.
template <class T>
ColumnBounds BoundsOfNumbers(const uint8_t* values, size_t count) {
  auto min = LoadKey<T>(values);
  auto max = min;
  bool has_nans = false;
  for (size_t i = 0; i < count; ++i) {
    auto key = LoadKey<T>(values + i * sizeof(T));
    min = std::min(min, key);
    if constexpr (std::is_floating_point_v<T>) {
      has_nans |= key == kNanKey;
      // The max is NaN only while every value so far has been. Any number replaces it, and no NaN replaces a number.
      max = max == kNanKey || (key > max && key != kNanKey) ? key : max;
    } else {
      max = std::max(max, key);
    }
  }
  return {.lower = Int128{min}, .upper = Int128{max}, .may_have_nulls = false, .may_have_nans = has_nans};
}

ColumnBounds BoundsOfValues(const Leaf& leaf, const PlainValues& values, RowSet positions) {
  const Conversion conversion(leaf);
  if (conversion.storage() == Storage::kString) {
    return BoundsOfStrings(conversion, values, positions);
  }
  ColumnBounds bounds{.may_have_values = false, .may_have_nulls = false};
  std::array<uint8_t, kBatchRows * sizeof(Int128)> converted;
  for (size_t done = 0; done < positions.size(); done += kBatchRows) {
    const RowSet batch = positions.Slice(done, kBatchRows);
    conversion.Apply(values, batch, converted.data());
    VisitStorage(conversion.storage(), [&]<class T>(std::type_identity<T>) {
      if constexpr (!std::is_same_v<T, StringRef>) {
        bounds.Widen(BoundsOfNumbers<T>(converted.data(), batch.size()));
      }
    });
  }
  return bounds;
}

ColumnBounds BoundsOfPage(const Leaf& leaf, const DataPage& page, uint32_t nulls) {
  ColumnBounds bounds = ColumnBounds::Exactly(std::nullopt);
  if (nulls < page.entries) {
    const std::vector<uint32_t> codes = page.is_dictionary_encoded ? UsedCodes(page) : std::vector<uint32_t>();
    try {
      bounds =
          BoundsOfValues(leaf, *page.values,
                         codes.empty() ? RowSet::Run(0, page.values->count) : RowSet::List(codes.data(), codes.size()));
    } catch (const FormatError&) {
      bounds = {};  // A value that can't be converted is an error only for a query that asks for it.
    }
  }
  bounds.may_have_nulls = nulls > 0;
  return bounds;
}

/// Marks which bounds are exact. A truncated min is still a lower bound, as a prefix sorts first, but a truncated max
/// has to be raised above every string with that prefix.
void Complete(ChunkSummary& summary) {
  const auto cut_short = [](Cell& bound) {
    auto* text = bound ? std::get_if<std::string>(&*bound) : nullptr;
    return text != nullptr && text->size() > kMaxBoundBytes ? text : nullptr;
  };
  ColumnBounds& bounds = summary.bounds;
  summary.is_lower_exact = cut_short(bounds.lower) == nullptr;
  summary.is_upper_exact = cut_short(bounds.upper) == nullptr;
  if (const std::string* prefix = cut_short(bounds.upper)) {
    bounds.upper = PrefixEnd(*prefix);
  }
}

}  // namespace

void LearnedBounds::Recall(ChunkSummary summary) const {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(rows_left_, 0) > 0) {
    so_far_ = std::move(summary);
    is_complete_.store(true, std::memory_order_release);
  }
}

size_t LearnedBounds::Add(uint64_t offset, const DataPage& page) const {
  std::unique_lock lock(mutex_);
  if (rows_left_ == 0 || std::ranges::binary_search(seen_, offset)) {
    return 0;
  }
  lock.unlock();
  const uint32_t nulls = CountNulls(page);
  const ColumnBounds bounds = BoundsOfPage(leaf_, page, nulls);
  lock.lock();
  if (page.entries > rows_left_ || std::ranges::binary_search(seen_, offset)) {
    return 0;
  }
  const auto memory_used = [&] { return so_far_.bounds.memory_used() + seen_.capacity() * sizeof(uint64_t); };
  const size_t before = memory_used();
  seen_.insert(std::ranges::lower_bound(seen_, offset), offset);
  so_far_.bounds.Widen(bounds);
  so_far_.null_count = so_far_.null_count.value_or(0) + nulls;
  rows_left_ -= page.entries;
  if (rows_left_ == 0) {
    Complete(so_far_);
    is_complete_.store(true, std::memory_order_release);
  }
  return std::max(memory_used(), before) - before;
}

}  // namespace winnow::parquet
