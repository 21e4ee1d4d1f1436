#include "scan/aggregate/group_totals.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

namespace winnow {
namespace {

constexpr int kSummedBits = 40;
constexpr int64_t kLargestSummed = int64_t{1} << kSummedBits;

template <class T>
constexpr T kHighest = std::numeric_limits<T>::max();
template <class T>
constexpr T kLowest = std::numeric_limits<T>::lowest();

constexpr auto kSmaller = [](auto first, auto second) { return second < first ? second : first; };
constexpr auto kLarger = [](auto first, auto second) { return second > first ? second : first; };

/// Keeps four results at a time, so that no step waits for the one before.
template <class T, class Combine>
T Reduce(std::span<const T> values, T none, const Combine& combine) {
  std::array<T, 4> results{none, none, none, none};
  size_t i = 0;
  for (; i + results.size() <= values.size(); i += results.size()) {
#pragma GCC unroll 4
    for (size_t lane = 0; lane < results.size(); ++lane) {
      results[lane] = combine(results[lane], values[i + lane]);
    }
  }
  const T of_rest = std::accumulate(values.begin() + i, values.end(), none, combine);
  return std::accumulate(results.begin(), results.end(), of_rest, combine);
}

/// Combines `values[codes[i]]` into `totals[groups[i]]`. Memory loads are the bottleneck, so each fetches two indices.
template <class T, class Combine>
void FoldCodes(const uint8_t* values, std::span<const uint32_t> codes, const uint32_t* groups, T* totals,
               const Combine& combine) {
  const auto two_at = [](const uint32_t* indices) { return Load<uint64_t>(reinterpret_cast<const uint8_t*>(indices)); };
  const auto value_of = [values](size_t code) { return Load<T>(values + code * sizeof(T)); };
  const auto fold = [&](size_t group, T value) { totals[group] = combine(totals[group], value); };
  const size_t count = codes.size();
#pragma GCC unroll 2
  for (size_t i = 0; i + 1 < count; i += 2) {
    const uint64_t two_codes = two_at(&codes[i]);
    const uint64_t two_groups = two_at(&groups[i]);
    const T first = value_of(static_cast<uint32_t>(two_codes));
    const T second = value_of(two_codes >> 32);
    fold(static_cast<uint32_t>(two_groups), first);
    fold(two_groups >> 32, second);
  }
  if (count % 2 == 1) {
    fold(groups[count - 1], value_of(codes.back()));
  }
}

template <class T>
ValueRun RunOf(T value, uint32_t rows) {
  return {.bits = std::bit_cast<uint64_t>(value), .rows = rows};
}

/// Shares a sum among rows in multiples of `unit` that differ by at most that. One row takes what is left of a sum of
/// floats. Returns nothing if a value would lie outside [min, max].
template <class T>
std::optional<std::array<ValueRun, 3>> ShareInUnits(T sum, uint32_t rows, T unit, T min, T max) {
  const T base = static_cast<T>(static_cast<int64_t>(sum / static_cast<T>(rows) / unit)) * unit;
  const T rest = sum - base * static_cast<T>(rows);
  const T step = rest < 0 ? -unit : unit;
  const T next = rest == 0 ? base : base + step;
  if (std::min(base, next) < min || std::max(base, next) > max) {
    return std::nullopt;
  }
  const auto larger = static_cast<uint32_t>(std::min<T>(rest / step, static_cast<T>(rows - 1)));
  const T fraction = rest - step * static_cast<T>(larger);
  const uint32_t with_fraction = fraction == 0 ? 0 : 1;
  return {{RunOf(base + fraction, with_fraction), RunOf(next, larger), RunOf(base, rows - larger - with_fraction)}};
}

/// Floats take the largest power of two that fits for their unit. The host's sum is then exact wherever adding the real
/// values is. Whole numbers always fit.
template <class T>
std::array<ValueRun, 3> Share(T sum, uint32_t rows, T min, T max) {
  constexpr int kMostHalvings = 20;
  if (sum == 0 && (min == 0 || max == 0)) {
    return {RunOf(min == 0 ? min : max, rows)};  // All are zeros, and arithmetic would lose their sign.
  }
  for (int halvings = 0; halvings <= (std::is_integral_v<T> ? 0 : kMostHalvings); ++halvings) {
    if (const auto runs = ShareInUnits(sum, rows, 1 / static_cast<T>(1 << halvings), min, max)) {
      return *runs;
    }
  }
  return {RunOf(std::max(min, std::min(sum / static_cast<T>(rows), max)), rows)};
}

}  // namespace

/// A min or a max that isn't wanted is ignored.
template <class T>
GroupTotals::Runs GroupTotals::RunsOf(Wanted wanted, uint32_t rows, uint32_t nulls, T sum, T min, T max) {
  Runs runs{};
  runs.back() = {.rows = nulls, .is_null = true};
  rows -= nulls;
  const auto take_extreme = [&](T value, ValueRun& run) {
    run = RunOf(value, std::min(rows, 1U));
    sum -= wanted.sum && rows > 0 ? value : 0;
    rows -= run.rows;
  };
  if (wanted.min) {
    take_extreme(min, runs[0]);
  }
  if (wanted.max) {
    take_extreme(max, runs[1]);
  }
  if (wanted.sum && rows > 0) {
    std::ranges::copy(Share(sum, rows, wanted.min ? min : kLowest<T>, wanted.max ? max : kHighest<T>), &runs[2]);
  } else {
    runs[wanted.max ? 1 : 0].rows += rows;
  }
  return runs;
}

template GroupTotals::Runs GroupTotals::RunsOf(Wanted, uint32_t, uint32_t, int64_t, int64_t, int64_t);
template GroupTotals::Runs GroupTotals::RunsOf(Wanted, uint32_t, uint32_t, double, double, double);

bool GroupTotals::Supports(Storage storage) {
  return storage == Storage::kInt8 || storage == Storage::kInt16 || storage == Storage::kInt32 ||
         storage == Storage::kInt64 || storage == Storage::kDouble;
}

GroupTotals::GroupTotals(Storage storage, Wanted wanted, size_t groups)
    : storage_(storage), wanted_(wanted), nulls_(groups + 1) {
  WithColumns([&]<class T>(Columns<T>& columns) {
    columns.sums.resize(wanted.sum ? groups + 1 : 0);
    columns.minima.resize(wanted.min ? groups + 1 : 0, kHighest<T>);
    columns.maxima.resize(wanted.max ? groups + 1 : 0, kLowest<T>);
  });
}

/// Whether values of 64 bits are all finite, and small enough for their sum if that is wanted. It is written in bits so
/// that compilers make vectors of it.
bool GroupTotals::CanTotal(std::span<const uint8_t> values) const {
  uint64_t too_large = 0;
  if (storage_ == Storage::kDouble) {
    const auto limit = std::bit_cast<uint64_t>(wanted_.sum ? double{kLargestSummed} : kHighest<double>);
    for (size_t i = 0; i < values.size() / sizeof(uint64_t); ++i) {
      too_large |= limit - (winnow::Load<uint64_t>(&values[i * sizeof(uint64_t)]) << 1 >> 1);
    }
    return too_large >> 63 == 0;
  }
  const size_t checked = wanted_.sum && storage_ == Storage::kInt64 ? values.size() / sizeof(uint64_t) : 0;
  for (size_t i = 0; i < checked; ++i) {
    too_large |= winnow::Load<uint64_t>(&values[i * sizeof(uint64_t)]) + kLargestSummed;
  }
  return too_large >> (kSummedBits + 1) == 0;
}

bool GroupTotals::LoadCodes(std::span<const uint8_t> dictionary, std::span<const uint32_t> codes) {
  if (dictionary_ == nullptr && !CanTotal(dictionary)) {
    return false;
  }
  dictionary_ = dictionary.data();
  codes_ = codes;
  has_nulls_ = false;
  return true;
}

bool GroupTotals::Load(const ColumnBatch& batch) {
  batch_ = &batch;
  codes_ = {};
  has_nulls_ = false;
  batch.ForEachNull([&](size_t /*row*/) { has_nulls_ = true; });
  return WithColumns([&]<class T>(Columns<T>& columns) {
    columns.loaded = {reinterpret_cast<const T*>(batch.values()), batch.size()};
    if (has_nulls_ || WidthOf(storage_) < sizeof(T)) {
      columns.widened.resize(batch.size());
      VisitStorage(storage_, [&]<class Stored>(std::type_identity<Stored>) {
        if constexpr (std::is_arithmetic_v<Stored> && sizeof(Stored) <= sizeof(T)) {
          std::copy_n(reinterpret_cast<const Stored*>(batch.values()), batch.size(), columns.widened.begin());
        }
      });
      batch.ForEachNull([&](size_t row) { columns.widened[row] = 0; });
      columns.loaded = columns.widened;
    }
    return CanTotal({reinterpret_cast<const uint8_t*>(columns.loaded.data()), columns.loaded.size_bytes()});
  });
}

std::optional<std::pair<int64_t, int64_t>> GroupTotals::LoadedRange() const {
  return has_nulls_ ? std::nullopt
                    : std::optional(std::pair(Reduce(integers_.loaded, kHighest<int64_t>, kSmaller),
                                              Reduce(integers_.loaded, kLowest<int64_t>, kLarger)));
}

void GroupTotals::Add(const uint32_t* groups) {
  PositionBatch without_nulls;
  if (has_nulls_) {
    for (size_t row = 0; row < batch_->size(); ++row) {
      without_nulls[row] = groups == nullptr ? 0 : groups[row];
    }
    batch_->ForEachNull([&](size_t row) { ++nulls_[std::exchange(without_nulls[row], nulls_.size() - 1)]; });
    groups = without_nulls.data();
  }
  WithColumns([&]<class T>(Columns<T>& columns) {
    const auto fold = [&](std::vector<T>& all, T none, const auto& combine) {
      if (all.empty()) {
        return;
      }
      if (groups == nullptr) {
        all[0] = combine(all[0], Reduce(columns.loaded, none, combine));
      } else if (!codes_.empty()) {
        FoldCodes(dictionary_, codes_, groups, all.data(), combine);
      } else {
        T* const totals = all.data();
        const T* const values = columns.loaded.data();
        const size_t count = columns.loaded.size();
#pragma GCC unroll 4
        for (size_t i = 0; i < count; ++i) {
          totals[groups[i]] = combine(totals[groups[i]], values[i]);
        }
      }
    };
    fold(columns.sums, 0, std::plus());
    fold(columns.minima, kHighest<T>, kSmaller);
    fold(columns.maxima, kLowest<T>, kLarger);
  });
}

GroupTotals::Runs GroupTotals::Take(size_t first_group, size_t groups, uint32_t rows) {
  return WithColumns([&]<class T>(Columns<T>& columns) {
    T sum = 0;
    T min = kHighest<T>;
    T max = kLowest<T>;
    uint32_t nulls = 0;
    for (size_t group = first_group; group < first_group + groups; ++group) {
      nulls += std::exchange(nulls_[group], 0);
      sum += wanted_.sum ? std::exchange(columns.sums[group], 0) : 0;
      min = wanted_.min ? std::min(min, std::exchange(columns.minima[group], kHighest<T>)) : min;
      max = wanted_.max ? std::max(max, std::exchange(columns.maxima[group], kLowest<T>)) : max;
    }
    return RunsOf(wanted_, rows, nulls, sum, min, max);
  });
}

void GroupTotals::Write(Storage storage, std::span<const ValueRun> values, ColumnWriter& out) {
  out.Start(values.size());
  // The low bytes of an integer come first.
  const size_t width = WidthOf(storage);
  uint8_t* to = out.Values();
  for (size_t i = 0; i < values.size(); ++i) {
    std::memcpy(to + i * width, &values[i].bits, width);
    if (values[i].is_null) {
      ClearBitIf(out.Validity(), i, true);
    }
  }
}

}  // namespace winnow
