#include "filter/runtime/runtime_filter_builder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "filter/runtime/key_hash.hpp"

namespace winnow {
namespace {

/// More ranges keep more of the gaps between keys, in which zones can be skipped. But they take longer to build, and
/// are copied into each predicate and sent with the filter.
constexpr size_t kMaxRanges = 1024;
constexpr size_t kBytesPerRange = 2 * sizeof(Scalar);
/// Testing a value against up to this many ranges is faster than hashing it and probing.
constexpr size_t kFewRanges = 4;
/// A set of this many keys still fits the CPU's L2 cache, beside the pages being decoded.
constexpr size_t kMaxExactKeys = 16'384;
/// More slots would catch more repeated keys, but each key touches one, so they should stay in the CPU's cache. These
/// take 32 KiB.
constexpr size_t kRecentHashes = 4096;
/// A Bloom filter that passes more than this is not worth its probes.
constexpr double kWorstRate = 0.6;

bool IsEquality(KeyMatch match) { return match == KeyMatch::kEqual || match == KeyMatch::kNotDistinct; }

/// Whether keys that share a hash are equal. That fails under `kNotDistinct`, as NULL shares its hash with a number.
bool HasExactHashes(const RuntimeFilter& filter) {
  const Storage storage = StorageOf(filter.columns[0].type);
  return filter.columns.size() == 1 && filter.columns[0].match == KeyMatch::kEqual && storage != Storage::kString &&
         storage != Storage::kInt128;
}

size_t BlocksIn(size_t bytes) { return std::max<size_t>(1, bytes / sizeof(BloomBlock)); }

/// For an inequality, returns the values that are at most, or at least, one of `values`.
ValueSet ExtendForInequality(const ValueSet& values, KeyMatch match) {
  const std::vector<Scalar>& flips = values.flips();
  if (flips.empty() || IsEquality(match)) {
    return values;
  }
  if (match == KeyMatch::kAtLeast) {
    return ValueSet::AtLeast(flips.front());
  }
  // The last flip is the successor of the largest key, so "below it" includes that key. With an odd number of flips,
  // the last range has no end.
  return flips.size() % 2 == 1 ? ValueSet::Everything() : ValueSet::Below(flips.back());
}

/// Returns the distinct hashes in ascending order, or nothing if there are more than `max_count`.
std::optional<std::vector<uint64_t>> Distinct(std::span<const uint64_t> hashes, size_t max_count) {
  std::vector<uint64_t> distinct;
  // Each slot holds an index into `distinct` plus one, or 0 if it is empty.
  std::vector<uint32_t> slots(std::bit_ceil(2 * std::min(max_count, hashes.size()) + 2));
  for (const uint64_t hash : hashes) {
    size_t slot = hash & (slots.size() - 1);
    while (slots[slot] != 0 && distinct[slots[slot] - 1] != hash) {
      slot = (slot + 1) & (slots.size() - 1);
    }
    if (slots[slot] == 0) {
      if (distinct.size() == max_count) {
        return std::nullopt;
      }
      distinct.push_back(hash);
      slots[slot] = static_cast<uint32_t>(distinct.size());
    }
  }
  std::ranges::sort(distinct);
  return distinct;
}

}  // namespace

RuntimeFilterBuilder::RuntimeFilterBuilder(std::vector<RuntimeFilter::Column> columns,
                                           const RuntimeFilterOptions& options)
    : filter_{.columns = std::move(columns)},
      options_(options),
      bytes_for_hashes_(options.max_bytes / 4 * 3),
      is_equality_(IsEquality(filter_.columns[0].match)),
      recent_(kRecentHashes) {
  // The ranges get a quarter of the memory, and the hashes the rest. Hashes need room for every key to stay selective,
  // whereas ranges that lack room only merge across their narrowest gaps. A range of strings counts fourfold, for its
  // text.
  for (const RuntimeFilter::Column& column : filter_.columns) {
    const bool is_string = StorageOf(column.type) == Storage::kString;
    const size_t affordable = options.max_bytes / 4 / filter_.columns.size() / (kBytesPerRange * (is_string ? 4 : 1));
    const size_t max_count = is_equality_ || takes_ranges() ? std::clamp<size_t>(affordable, 1, kMaxRanges) : 1;
    ranges_.push_back(is_string ? Ranges(StringRanges(max_count)) : Ranges(NumberRanges(max_count)));
  }
  recent_[0] = 1;  // Zeros would make the hash 0 look seen. A 1 can't match here, as it belongs in slot 1.
}

void RuntimeFilterBuilder::Add(std::span<const ColumnBatch> keys) {
  PositionBatch kept;
  RowSet rows = RowSet::Run(0, keys[0].size());
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i].has_nulls() && filter_.columns[i].match != KeyMatch::kNotDistinct) {
      size_t count = 0;
      rows.ForEach([&](size_t /*i*/, size_t row) {
        kept[count] = static_cast<uint32_t>(row);
        count += static_cast<size_t>(!keys[i].IsNull(row));
      });
      rows = RowSet::List(kept.data(), count);
    }
  }
  filter_.keys += rows.size();
  if (takes_ranges()) {
    return AddRanges(keys, rows);
  }
  PositionBatch fresh;
  if (is_equality_) {
    const RowSet unseen = AddFreshHashes(keys, rows, fresh);
    rows = HasExactHashes(filter_) ? unseen : rows;
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    AddToRanges(i, keys[i], rows);
  }
}

RowSet RuntimeFilterBuilder::AddFreshHashes(std::span<const ColumnBatch> keys, RowSet rows, PositionBatch& fresh) {
  std::array<uint64_t, kBatchRows> hashes;
  for (size_t i = 0; i < keys.size(); ++i) {
    HashColumn(StorageOf(filter_.columns[i].type), keys[i], i == 0, hashes.data());
  }
  size_t count = 0;
  rows.ForEach([&](size_t /*i*/, size_t row) {
    const uint64_t hash = hashes[count] = hashes[row];
    fresh[count] = static_cast<uint32_t>(row);
    count += static_cast<size_t>(std::exchange(recent_[hash % kRecentHashes], hash) != hash);
  });
  AddHashes({hashes.data(), count});
  return RowSet::List(fresh.data(), count);
}

void RuntimeFilterBuilder::AddRanges(std::span<const ColumnBatch> ends, RowSet rows) {
  const Storage storage = StorageOf(filter_.columns[0].type);
  KeyRanges<Int128>& ranges = std::get<NumberRanges>(ranges_[0]).Drain();
  rows.ForEach([&](size_t /*i*/, size_t row) {
    const auto end = [&](size_t i) {
      return std::get<Int128>(LoadScalar(storage, ends[i].values() + row * WidthOf(storage)));
    };
    if (end(0) <= end(1)) {
      ranges.Add(end(0), end(1), /*is_full=*/true);
    }
  });
}

void RuntimeFilterBuilder::AddToRanges(size_t column, const ColumnBatch& values, RowSet rows) {
  VisitStorage(StorageOf(filter_.columns[column].type), [&]<class T>(std::type_identity<T>) {
    auto& ranges = std::get<std::is_same_v<T, StringRef> ? 1 : 0>(ranges_[column]);
    rows.ForEach([&](size_t /*i*/, size_t row) {
      if (values.IsNull(row)) {
        filter_.columns[column].has_null = true;
      } else {
        ranges.Add(LoadKey<T>(values.values() + row * sizeof(T)));
      }
    });
  });
}

void RuntimeFilterBuilder::Add(RuntimeFilterBuilder other) {
  filter_.keys += other.filter_.keys;
  for (size_t i = 0; i < ranges_.size(); ++i) {
    filter_.columns[i].has_null |= other.filter_.columns[i].has_null;
    std::visit([&]<class T>(T& ranges) { ranges.Drain().Add(std::get<T>(other.ranges_[i]).Drain()); }, ranges_[i]);
  }
  AddHashes(other.hashes_);
  if (other.bloom_) {
    StartBloom().Add(*other.bloom_);
  }
}

void RuntimeFilterBuilder::AddHashes(std::span<const uint64_t> hashes) {
  if (bloom_ || (hashes_.size() + hashes.size()) * sizeof(uint64_t) > bytes_for_hashes_) {
    StartBloom().Add(hashes);
  } else {
    hashes_.insert(hashes_.end(), hashes.begin(), hashes.end());
  }
}

/// The number of keys is not known yet, so the Bloom filter takes all the memory that hashes may have.
BloomFilter& RuntimeFilterBuilder::StartBloom() {
  if (!bloom_) {
    bloom_.emplace(BlocksIn(bytes_for_hashes_)).Add(std::exchange(hashes_, {}));
  }
  return *bloom_;
}

std::shared_ptr<const HashFilter> RuntimeFilterBuilder::FinishHashes() {
  const size_t max_exact = std::min(kMaxExactKeys, bytes_for_hashes_ / (ExactSet::kBytesPerKey + 1));
  if (auto distinct = bloom_ ? std::nullopt : Distinct(hashes_, max_exact)) {
    return std::make_shared<ExactSet>(std::move(*distinct));
  }
  const size_t max_blocks = BlocksIn(bytes_for_hashes_);
  const size_t keys = (bloom_ ? filter_.keys : hashes_.size()) * options_.parts;
  const size_t wanted = BloomFilter::BlocksFor(keys, options_.false_positive_rate);
  // A block that straddled two blocks of the smaller filter would fill both, so a filter shrinks only by a whole
  // factor.
  size_t blocks = std::min(wanted, max_blocks);
  while (bloom_ && max_blocks % blocks != 0) {
    ++blocks;
  }
  if (options_.parts > 1) {  // For the same reason, the size of each part must divide those of the larger ones.
    for (blocks = max_blocks; blocks % 2 == 0 && blocks / 2 >= wanted;) {
      blocks /= 2;
    }
  }
  auto bloom = std::make_shared<BloomFilter>(blocks);
  bloom->Add(hashes_);
  if (bloom_) {
    bloom->Add(*bloom_);
  }
  return wanted <= max_blocks || bloom->false_positive_rate() <= kWorstRate ? bloom : nullptr;
}

RuntimeFilter RuntimeFilterBuilder::Finish() && {
  if (takes_ranges()) {
    filter_.columns = {
        {.type = filter_.columns[0].type, .ranges = std::get<NumberRanges>(ranges_[0]).Drain().Finish()}};
    return std::move(filter_);
  }
  // A part without hashes would leave the merged filter without any.
  bool are_ranges_enough = filter_.columns.size() == 1 && options_.parts == 1;
  for (size_t i = 0; i < ranges_.size(); ++i) {
    RuntimeFilter::Column& column = filter_.columns[i];
    column.ranges =
        ExtendForInequality(std::visit([](auto& ranges) { return ranges.Drain().Finish(); }, ranges_[i]), column.match);
    are_ranges_enough &= std::visit([](auto& ranges) { return ranges.Drain().is_exact(); }, ranges_[i]) &&
                         column.ranges.flips().size() <= 2 * kFewRanges;
  }
  if (is_equality_ && !are_ranges_enough && filter_.keys > 0) {
    filter_.hashes = FinishHashes();
  }
  return std::move(filter_);
}

}  // namespace winnow
