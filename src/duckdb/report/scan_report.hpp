#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "duckdb/files/hive_tree.hpp"
#include "duckdb/report/scan_history.hpp"
#include "scan/inspect/trace.hpp"

namespace winnow::host {

/// The scans of Parquet files and table formats in a connection's last query that ran one. Each is known by its
/// operator, so one that a recursive CTE starts again keeps its entry. Thread-safe.
class ScanReport final : public db::ClientContextState {
 public:
  struct Entry {
    const void* scan = nullptr;
    std::shared_ptr<ScanRecord> record;
    std::shared_ptr<const HiveTree> tree = {};  ///< Set if some of its folders weren't listed.
    std::shared_ptr<const ScanTrace> trace = {};
  };

  explicit ScanReport(db::ClientContext& context) : context_(context) {}
  static ScanReport& Of(db::ClientContext& context);

  std::shared_ptr<ScanCounters> AddScan(const void* scan, const std::string& source);
  void AddStockScan(const void* scan, const std::string& source, const std::string& reason);

  // These three are for a scan that has been added.
  void NoteUnlistedFolders(const void* scan, std::shared_ptr<const HiveTree> tree);
  bool HasTrace(const void* scan);
  void SetTrace(const void* scan, std::shared_ptr<const ScanTrace> trace);

  /// Returns the entries. It first lists the folders that the scans left out, to complete `files_total`, so a query
  /// pays for that only if its report is read.
  std::vector<Entry> Entries();
  /// Returns the entries of a traced query, once, and lets go of their traces. It lists no folders.
  std::vector<Entry> TakeTraced();

  using db::ClientContextState::QueryEnd;
  void QueryEnd() override;

 private:
  std::shared_ptr<ScanRecord> Add(const void* scan, const std::string& source, const std::string& reason);
  Entry& EntryOf(const void* scan);

  db::ClientContext& context_;
  std::mutex mutex_;
  std::vector<Entry> entries_;
  bool is_of_an_ended_query_ = true;
  bool has_traces_ = false;
};

}  // namespace winnow::host
