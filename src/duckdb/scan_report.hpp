#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "duckdb/hive_tree.hpp"
#include "scan/counters.hpp"

namespace winnow::host {

/// The Parquet and Paimon scans of a connection's last query that ran one. Thread-safe.
class ScanReport final : public db::ClientContextState {
 public:
  struct Entry {
    const void* scan = nullptr;  ///< Its operator. A scan that a recursive CTE starts again keeps its entry.
    std::string source;
    std::shared_ptr<ScanCounters> counters;     ///< Null if the whole scan was left to DuckDB,
    std::string reason;                         ///< for this reason.
    std::shared_ptr<const HiveTree> tree = {};  ///< If some of its folders weren't listed.
  };

  static ScanReport& Of(db::ClientContext& context) {
    return *context.registered_state->GetOrCreate<ScanReport>("winnow_scan_report");
  }

  std::shared_ptr<ScanCounters> AddScan(const void* scan, const std::string& source) {
    return Add({.scan = scan, .source = source, .counters = std::make_shared<ScanCounters>(), .reason = {}});
  }

  void NoteUnlistedFolders(const void* scan, std::shared_ptr<const HiveTree> tree) {
    const std::scoped_lock lock(mutex_);
    if (const auto entry = std::ranges::find(entries_, scan, &Entry::scan); entry != entries_.end()) {
      entry->tree = std::move(tree);
    }
  }

  void AddStockScan(const void* scan, const std::string& source, const std::string& reason) {
    Add({.scan = scan, .source = source, .counters = nullptr, .reason = reason});
  }

  /// Only now are the files counted that lie in folders which a scan didn't list.
  std::vector<Entry> Entries(db::ClientContext& context) {
    const std::scoped_lock lock(mutex_);
    for (Entry& entry : entries_) {
      if (const auto tree = std::exchange(entry.tree, nullptr)) {
        const uint64_t listed = entry.counters->files_total;
        entry.counters->files_total = std::max<uint64_t>(listed, tree->ListAll(context)->files.size());
        entry.counters->By(Rule::kPartitionFolders).files = entry.counters->files_total - listed;
      }
    }
    return entries_;
  }

  using db::ClientContextState::QueryEnd;
  void QueryEnd() override {
    const std::scoped_lock lock(mutex_);
    is_of_an_ended_query_ = true;
  }

 private:
  std::shared_ptr<ScanCounters> Add(const Entry& entry) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(is_of_an_ended_query_, false)) {
      entries_.clear();
    }
    const auto known = std::ranges::find(entries_, entry.scan, &Entry::scan);
    return known != entries_.end() ? known->counters : entries_.emplace_back(entry).counters;
  }

  std::mutex mutex_;
  std::vector<Entry> entries_;
  bool is_of_an_ended_query_ = false;
};

}  // namespace winnow::host
