#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "duckdb/duckdb_api.hpp"
#include "scan/counters.hpp"

namespace winnow::host {

/// The text that the scans of one query share. A later scan may show that it has to be masked. Thread-safe.
class QueryText {
 public:
  std::string Get() const {
    const std::scoped_lock lock(mutex_);
    return text_;
  }
  void Set(std::string text) {
    const std::scoped_lock lock(mutex_);
    text_ = std::move(text);
  }

 private:
  mutable std::mutex mutex_;
  std::string text_;
};

/// What `winnow_last_scans()` and `winnow_scan_history()` show of one scan.
struct ScanRecord {
  db::timestamp_t started;
  db::connection_t connection = 0;
  std::shared_ptr<QueryText> query;
  std::string source;
  ScanCounters counters;
  std::string reason;                             ///< Why the whole scan was left to DuckDB, if it was.
  std::atomic<bool> has_uncounted_files = false;  ///< Whether `files_total` lacks the files of unlisted folders.
};

/// The latest scans of all of a database's connections. Thread-safe.
class ScanHistory {
 public:
  void Add(std::shared_ptr<const ScanRecord> record, size_t max_records) {
    const std::scoped_lock lock(mutex_);
    records_.push_back(std::move(record));
    Trim(max_records);
  }

  /// Returns the latest records, oldest first, and forgets any others.
  std::vector<std::shared_ptr<const ScanRecord>> Latest(size_t max_records) {
    const std::scoped_lock lock(mutex_);
    Trim(max_records);
    return {records_.begin(), records_.end()};
  }

 private:
  void Trim(size_t max_records) {
    while (records_.size() > max_records) {
      records_.pop_front();
    }
  }

  std::mutex mutex_;
  std::deque<std::shared_ptr<const ScanRecord>> records_;
};

}  // namespace winnow::host
