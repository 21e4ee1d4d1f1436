#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

namespace winnow {

/// Switches off a filter that is only a hint while it drops few rows. Data changes along a table, so it is tried again,
/// ever more seldom.
class HintThrottle {
 public:
  /// Whether to leave these rows untested.
  bool Skips(size_t rows) {
    const bool rests = rest_left_ > 0;
    rest_left_ -= std::min(rest_left_, rows);
    return rests;
  }

  void Note(size_t tested, size_t kept) {
    tested_ += tested;
    kept_ += kept;
    if (tested_ < kTrialRows) {
      return;
    }
    const bool drops_few = std::exchange(kept_, 0) * 8 > std::exchange(tested_, 0) * 7;
    rest_ = drops_few ? std::clamp(4 * rest_, 4 * kTrialRows, kLongestRest) : 0;
    rest_left_ = rest_;
  }

 private:
  static constexpr size_t kTrialRows = 8192;
  static constexpr size_t kLongestRest = size_t{2} << 20;

  size_t tested_ = 0;
  size_t kept_ = 0;
  size_t rest_ = 0;
  size_t rest_left_ = 0;
};

}  // namespace winnow
