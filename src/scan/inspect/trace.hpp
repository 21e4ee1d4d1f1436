#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "scan/rules.hpp"
#include "scan/top_n/shared_boundary.hpp"

namespace winnow {

/// What became of each file and row group of a scan, where `ScanCounters` has only the sums. Thread-safe.
class ScanTrace {
 public:
  /// In the place of a row group's number, for a file that was skipped whole.
  static constexpr size_t kWholeFile = std::numeric_limits<size_t>::max();

  struct Fate {
    std::optional<Rule> skipped_by;
    uint64_t pages_read = 0;
    uint64_t bytes_read = 0;
    std::map<Rule, uint64_t> rows_in_skipped_pages;
  };

  template <class Change>
  void Note(size_t file, size_t row_group, const Change& change) {
    const std::scoped_lock lock(mutex_);
    change(fates_[{file, row_group}]);
  }

  Fate FateOf(size_t file, size_t row_group) const {
    const std::scoped_lock lock(mutex_);
    auto found = fates_.find({file, row_group});
    found = found == fates_.end() ? fates_.find({file, kWholeFile}) : found;
    return found == fates_.end() ? Fate() : found->second;
  }

  /// The one that the scan ranks its zones against, unless there are several.
  void SetBoundary(std::shared_ptr<const SharedBoundary> boundary) {
    const std::scoped_lock lock(mutex_);
    boundary_ = std::move(boundary);
  }

  std::shared_ptr<const Boundary> boundary() const {
    const std::scoped_lock lock(mutex_);
    return boundary_ ? boundary_->Current() : nullptr;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::pair<size_t, size_t>, Fate> fates_;
  std::shared_ptr<const SharedBoundary> boundary_;
};

}  // namespace winnow
