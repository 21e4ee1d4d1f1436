#include "filter/key_ranges.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

namespace winnow {
namespace {

/// A longer string stands for all that start as it does.
constexpr size_t kLongestString = 100;

bool Touch(Int128 lower, Int128 upper) { return upper <= lower || upper - 1 == lower; }
bool Touch(const std::string& lower, const std::string& upper) { return upper <= lower; }

double Gap(Int128 lower, Int128 upper) {
  return static_cast<double>(static_cast<UInt128>(upper) - static_cast<UInt128>(lower));
}

/// As if the strings were fractions in base 256.
double Gap(const std::string& lower, const std::string& upper) {
  const size_t shared = std::ranges::mismatch(lower, upper).in1 - lower.begin();
  const auto from_there = [&](const std::string& text) {
    double digits = 0;
    for (size_t i = shared; i < shared + 6; ++i) {
      digits = 256 * digits + (i < text.size() ? static_cast<uint8_t>(text[i]) : 0);
    }
    return digits;
  };
  return std::ldexp(from_there(upper) - from_there(lower), -8 * static_cast<int>(std::min(shared, kLongestString)));
}

}  // namespace

template <class Value>
void KeyRanges<Value>::Add(View value) {
  // Once the ranges cover much, most values end here.
  size_t first = 0;
  for (size_t size = ranges_.size(); size > 1; size -= size / 2) {
    first += ranges_[first + size / 2].least <= value ? size / 2 : 0;
  }
  if (!ranges_.empty() && ranges_[first].least <= value && value <= ranges_[first].most) {
    return;
  }
  if constexpr (std::is_same_v<Value, std::string>) {
    std::string start(value.substr(0, kLongestString));
    const auto end = value.size() > kLongestString ? PrefixEnd(start) : std::nullopt;
    is_exact_ &= value.size() <= kLongestString;
    pending_.push_back({.least = std::move(start), .most = end ? *end : std::string(value)});
  } else if (!pending_.empty() && pending_.back().least <= value && Touch(pending_.back().most, value)) {
    pending_.back().most = std::max(pending_.back().most, value);
  } else {
    pending_.push_back({.least = value, .most = value});
  }
  if (pending_.size() >= 2 * most_ + 64) {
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
  std::ranges::sort(pending_, {}, &Range::least);
  const auto added = static_cast<ptrdiff_t>(pending_.size());
  std::ranges::move(std::exchange(ranges_, {}), std::back_inserter(pending_));
  std::ranges::inplace_merge(pending_, pending_.begin() + added, {}, &Range::least);
  for (Range& range : pending_) {
    if (ranges_.empty() || !Touch(ranges_.back().most, range.least)) {
      ranges_.push_back(std::move(range));
    } else if (ranges_.back().most < range.most) {
      ranges_.back().most = std::move(range.most);
    }
  }
  pending_.clear();
  if (ranges_.size() <= most_) {
    return;
  }

  is_exact_ = false;
  std::vector<std::pair<double, size_t>> gaps(ranges_.size() - 1);  // Each with the range after it.
  for (size_t i = 1; i < ranges_.size(); ++i) {
    gaps[i - 1] = {Gap(ranges_[i - 1].most, ranges_[i].least), i};
  }
  std::ranges::nth_element(gaps, gaps.begin() + static_cast<ptrdiff_t>(most_ - 1), std::greater());
  std::vector<bool> starts_range(ranges_.size());
  for (size_t i = 0; i + 1 < most_; ++i) {
    starts_range[gaps[i].second] = true;
  }
  std::vector<Range> joined;
  for (size_t i = 0; i < ranges_.size(); ++i) {
    if (i == 0 || starts_range[i]) {
      joined.push_back(std::move(ranges_[i]));
    } else {
      joined.back().most = std::move(ranges_[i].most);
    }
  }
  ranges_ = std::move(joined);
}

template <class Value>
ValueSet KeyRanges<Value>::Finish() {
  Compact();
  std::vector<Scalar> flips;
  for (const Range& range : ranges_) {
    if (!flips.empty() && flips.back() == Scalar(range.least)) {
      flips.pop_back();
    } else {
      flips.emplace_back(range.least);
    }
    if (auto end = Successor(range.most)) {
      flips.push_back(std::move(*end));
    }
  }
  return ValueSet::OfFlips(std::move(flips), /*starts_inside=*/false);
}

template class KeyRanges<Int128>;
template class KeyRanges<std::string>;

}  // namespace winnow
