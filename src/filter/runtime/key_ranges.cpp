#include "filter/runtime/key_ranges.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <utility>

namespace winnow {
namespace {

/// A longer key is widened to the range of all strings that start as it does. That caps a range's memory, and loses
/// precision only among keys that share so long a prefix.
constexpr size_t kMaxKeyPrefixBytes = 100;

/// Whether a range that ends at `lower` overlaps or adjoins one that starts at `upper`. The subtraction can't overflow,
/// as it is reached only if `upper > lower`.
bool Touch(Int128 lower, Int128 upper) { return upper <= lower || upper - 1 == lower; }
bool Touch(const std::string& lower, const std::string& upper) { return upper <= lower; }

double Gap(Int128 lower, Int128 upper) {
  return static_cast<double>(static_cast<UInt128>(upper) - static_cast<UInt128>(lower));
}

/// Measures the gap as if the strings were fractions in base 256.
double Gap(const std::string& lower, const std::string& upper) {
  const size_t shared = std::ranges::mismatch(lower, upper).in1 - lower.begin();
  const auto from_there = [&](const std::string& text) {
    double digits = 0;
    for (size_t i = shared; i < shared + 6; ++i) {
      digits = 256 * digits + (i < text.size() ? static_cast<uint8_t>(text[i]) : 0);
    }
    return digits;
  };
  return std::ldexp(from_there(upper) - from_there(lower), -8 * static_cast<int>(std::min(shared, kMaxKeyPrefixBytes)));
}

}  // namespace

template <class Value>
void KeyRanges<Value>::Add(Value min, Value max, bool is_full) {
  is_exact_ &= is_full;
  pending_.push_back({.min = std::move(min), .max = std::move(max)});
  // Compacting visits every range, so it waits for enough new ones to share that cost.
  if (pending_.size() >= 2 * max_ranges_ + 64) {
    Compact();
  }
}

template <class Value>
void KeyRanges<Value>::Add(const KeyRanges& other) {
  pending_.insert(pending_.end(), other.ranges_.begin(), other.ranges_.end());
  pending_.insert(pending_.end(), other.pending_.begin(), other.pending_.end());
  is_exact_ &= other.is_exact_;
  Compact();
}

template <class Value>
void KeyRanges<Value>::Compact() {
  std::ranges::sort(pending_, {}, &Range::min);
  const auto added = static_cast<ptrdiff_t>(pending_.size());
  std::ranges::move(std::exchange(ranges_, {}), std::back_inserter(pending_));
  std::ranges::inplace_merge(pending_, pending_.begin() + added, {}, &Range::min);
  for (Range& range : pending_) {
    if (ranges_.empty() || !Touch(ranges_.back().max, range.min)) {
      ranges_.push_back(std::move(range));
    } else if (ranges_.back().max < range.max) {
      ranges_.back().max = std::move(range.max);
    }
  }
  pending_.clear();
  if (ranges_.size() <= max_ranges_) {
    return;
  }

  is_exact_ = false;
  std::vector<std::pair<double, size_t>> gaps(ranges_.size() - 1);  // Each has the index of the range after it.
  for (size_t i = 1; i < ranges_.size(); ++i) {
    gaps[i - 1] = {Gap(ranges_[i - 1].max, ranges_[i].min), i};
  }
  // The widest gaps are kept, as they are the likeliest to hold a whole zone.
  std::ranges::nth_element(gaps, gaps.begin() + static_cast<ptrdiff_t>(max_ranges_ - 1), std::greater());
  std::vector<bool> starts_range(ranges_.size());
  for (size_t i = 0; i + 1 < max_ranges_; ++i) {
    starts_range[gaps[i].second] = true;
  }
  std::vector<Range> joined;
  for (size_t i = 0; i < ranges_.size(); ++i) {
    if (i == 0 || starts_range[i]) {
      joined.push_back(std::move(ranges_[i]));
    } else {
      joined.back().max = std::move(ranges_[i].max);
    }
  }
  ranges_ = std::move(joined);
}

template <class Value>
ValueSet KeyRanges<Value>::Finish() {
  Compact();
  std::vector<Scalar> flips;
  for (const Range& range : ranges_) {
    if (!flips.empty() && flips.back() == Scalar(range.min)) {
      flips.pop_back();
    } else {
      flips.emplace_back(range.min);
    }
    if (auto end = Successor(range.max)) {
      flips.push_back(std::move(*end));
    }
  }
  return ValueSet::OfFlips(std::move(flips), /*starts_inside=*/false);
}

template class KeyRanges<Int128>;
template class KeyRanges<std::string>;

void StringRanges::Add(std::string_view value) {
  if (!ranges_.Holds(value)) {
    std::string start(value.substr(0, kMaxKeyPrefixBytes));
    const auto end = value.size() > kMaxKeyPrefixBytes ? PrefixEnd(start) : std::nullopt;
    ranges_.Add(std::move(start), end ? *end : std::string(value), /*is_full=*/value.size() <= kMaxKeyPrefixBytes);
  }
}

void NumberRanges::Add(Int128 value) {
  if (run_ && run_->max <= value && Touch(run_->max, value)) {
    run_->max = value;
  } else {
    EndRun();
    run_ = {.min = value, .max = value};
  }
}

void NumberRanges::EndRun() {
  if (!run_) {
    return;
  }
  const KeyExtent run = *run_;
  run_.reset();
  if (run.max - run.min >= Int128{1} << kMinShift) {
    ranges_.Add(run.min, run.max, /*is_full=*/true);
    return;
  }
  for (Int128 step = 0; step <= run.max - run.min; ++step) {
    const Int128 value = run.min + step;
    AddToCell({.min = value, .max = value, .members = uint64_t{1} << static_cast<int>(value & 63)});
  }
}

void NumberRanges::AddToCell(const KeyExtent& extent) {
  const Int128 cell = extent.min >> shift_;
  size_t slot = (static_cast<uint64_t>(cell ^ (cell >> 64)) * 0x9E37'79B9'7F4A'7C15) >> 51;
  static_assert(4 * kMaxCells == size_t{1} << (64 - 51));
  for (; slots_[slot] != 0; slot = (slot + 1) % (4 * kMaxCells)) {
    if (KeyExtent& known = cells_[slots_[slot] - 1]; known.min >> shift_ == cell) {
      known = {.min = std::min(known.min, extent.min),
               .max = std::max(known.max, extent.max),
               .members = known.members | extent.members};
      return;
    }
  }
  cells_.push_back(extent);
  slots_[slot] = static_cast<uint16_t>(cells_.size());
  if (cells_.size() > kMaxCells) {
    Widen();
  }
}

/// Widens the cells until about half as many are occupied, or fewer.
void NumberRanges::Widen() {
  std::vector<KeyExtent> narrower = std::exchange(cells_, {});
  std::ranges::sort(narrower, {}, &KeyExtent::min);
  std::vector<int> shifts(narrower.size() - 1);  // The shift from which each cell merges with the next.
  for (size_t i = 0; i < shifts.size(); ++i) {
    const auto differing = static_cast<UInt128>(narrower[i].min ^ narrower[i + 1].min);
    const auto upper = static_cast<uint64_t>(differing >> 64);
    shifts[i] =
        static_cast<int>(upper != 0 ? 64 + std::bit_width(upper) : std::bit_width(static_cast<uint64_t>(differing)));
  }
  std::ranges::nth_element(shifts, shifts.begin() + kMaxCells / 2);
  shift_ = shifts[kMaxCells / 2];
  std::ranges::fill(slots_, 0);
  for (const KeyExtent& cell : narrower) {
    AddToCell(cell);
  }
}

KeyRanges<Int128>& NumberRanges::Drain() {
  EndRun();
  size_t runs = 0;
  for (const KeyExtent& cell : cells_) {
    runs += std::popcount(cell.members & ~(cell.members << 1));
  }
  for (const KeyExtent& cell : std::exchange(cells_, {})) {
    if (shift_ > kMinShift || runs > kMaxCells) {
      ranges_.Add(cell.min, cell.max, /*is_full=*/false);
      continue;
    }
    for (uint64_t bits = cell.members; bits != 0; bits &= bits + (bits & -bits)) {  // Clears the lowest run.
      const int first = std::countr_zero(bits);
      const Int128 min = (cell.min & ~Int128{63}) + first;
      ranges_.Add(min, min + (std::countr_one(bits >> first) - 1), /*is_full=*/true);
    }
  }
  std::ranges::fill(slots_, 0);
  return ranges_;
}

}  // namespace winnow
