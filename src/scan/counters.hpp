#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>

#include "scan/rules.hpp"

namespace winnow {

using Counter = std::atomic<uint64_t>;

/// What one rule spared a scan. The rows of a file that was never opened are not known, and so not counted.
struct Skipped {
  Counter files = 0;
  Counter row_groups = 0;
  Counter pages = 0;  ///< Runs of rows, cut at the page boundaries of the filter and key columns.
  Counter rows = 0;
};

/// The work that a scan did and avoided. Thread-safe.
struct ScanCounters {
  Counter files_total = 0;
  Counter files_opened = 0;
  Counter files_read = 0;
  Counter row_groups_read = 0;
  Counter pages_read = 0;
  Counter bytes_read = 0;
  Counter rows_out = 0;
  Counter manifests_read = 0;  ///< Plain Parquet has none.
  Counter files_left_to_host = 0;

  Skipped& By(Rule rule) { return skipped_[static_cast<size_t>(rule)]; }
  const Skipped& By(Rule rule) const { return skipped_[static_cast<size_t>(rule)]; }

  void LeaveToHost(size_t file, const std::string& path, const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    if (files_left_to_host++ == 0 || file < first_left_to_host_) {
      first_left_to_host_ = file;
      reason_ = path + ": " + reason;
    }
  }

  /// The first file that was left to the host's reader, and why.
  std::string reason() const {
    const std::scoped_lock lock(mutex_);
    return reason_;
  }

 private:
  std::array<Skipped, kRules.size()> skipped_;
  mutable std::mutex mutex_;
  size_t first_left_to_host_ = 0;
  std::string reason_;
};

}  // namespace winnow
