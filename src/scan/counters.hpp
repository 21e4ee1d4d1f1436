#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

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

/// A runtime filter, and what it did for one scan.
struct JoinFilterCounters {
  std::string name;
  std::string kind;
  uint64_t keys = 0;
  uint64_t bytes = 0;

  Counter zones_removed = 0;  ///< Files, row groups and runs of pages, by their bounds.
  Counter rows_tested = 0;
  Counter rows_removed = 0;   ///< The tested rows that failed.
  Counter rows_untested = 0;  ///< The rows that went by while the filter was paused, or judged only zones.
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
  /// Counts the row groups that were read while a possible NaN made a searched column's upper bound useless.
  Counter row_groups_with_possible_nans = 0;
  Counter footers_from_index = 0;
  Counter files_not_indexed = 0;  ///< Counts the opened files that the table's index doesn't know, if it has one.

  Skipped& By(Rule rule) { return skipped_[static_cast<size_t>(rule)]; }
  const Skipped& By(Rule rule) const { return skipped_[static_cast<size_t>(rule)]; }

  /// Records that the host's own reader has to read a file.
  void LeaveToHost(size_t file, const std::string& path, const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    if (files_left_to_host++ == 0 || file < first_left_to_host_) {
      first_left_to_host_ = file;
      reason_ = path + ": " + reason;
    }
  }

  /// Returns the path of the first file that was left to the host's reader, and the reason.
  std::string reason() const {
    const std::scoped_lock lock(mutex_);
    return reason_;
  }

  struct IndexUse {
    std::string folder;   ///< Empty if the table has no index.
    std::string problem;  ///< Why the first part that was left out couldn't be used.
  };
  void NoteIndex(const std::string& folder, const std::string& problem) {
    const std::scoped_lock lock(mutex_);
    index_ = {.folder = folder, .problem = index_.problem.empty() ? problem : index_.problem};
  }
  IndexUse index() const {
    const std::scoped_lock lock(mutex_);
    return index_;
  }

  void AddJoinFilter(std::shared_ptr<const JoinFilterCounters> filter) {
    const std::scoped_lock lock(mutex_);
    join_filters_.push_back(std::move(filter));
  }

  std::vector<std::shared_ptr<const JoinFilterCounters>> join_filters() const {
    const std::scoped_lock lock(mutex_);
    return join_filters_;
  }

 private:
  std::vector<std::shared_ptr<const JoinFilterCounters>> join_filters_;
  std::array<Skipped, kRules.size()> skipped_;
  mutable std::mutex mutex_;
  size_t first_left_to_host_ = 0;
  std::string reason_;
  IndexUse index_;
};

/// The counters that both hosts show, by the names that users know.
inline constexpr auto kWorkCounters = std::to_array<std::pair<const char*, Counter ScanCounters::*>>({
    {"files_total", &ScanCounters::files_total},
    {"files_opened", &ScanCounters::files_opened},
    {"files_read", &ScanCounters::files_read},
    {"row_groups_read", &ScanCounters::row_groups_read},
    {"pages_read", &ScanCounters::pages_read},
    {"bytes_read", &ScanCounters::bytes_read},
    {"rows_out", &ScanCounters::rows_out},
    {"manifests_read", &ScanCounters::manifests_read},
});

}  // namespace winnow
