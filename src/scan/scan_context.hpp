#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "filter/value_filter.hpp"
#include "index/index.hpp"
#include "lake/metadata_cache.hpp"
#include "lake/table.hpp"
#include "parquet/reader/column_plan.hpp"
#include "prune/zone.hpp"
#include "scan/counters.hpp"
#include "scan/host.hpp"
#include "scan/inspect/trace.hpp"
#include "scan/prefetch/read_ahead.hpp"
#include "scan/read/work_sharing.hpp"
#include "scan/request.hpp"
#include "scan/skip/computed_zone.hpp"
#include "scan/skip/satisfied_filters.hpp"

namespace winnow {

class ScanIndex;

/// How a scan's columns are read from the files of one schema.
struct SchemaMatch {
  std::shared_ptr<const parquet::Schema> schema;
  std::vector<StoredColumn> columns;
  std::string obstacle;  ///< Why such files must be left to the host, if they must.
};

/// What a scan works with. The scan owns none of it, and all of it must outlive the scan.
struct ScanEnvironment {
  Table& table;
  ScanHost& host;
  MetadataCache& metadata;
  ScanCounters& counters;
  ScanTrace* trace = nullptr;
  // If the table has an index, these are it and the store that holds it.
  const index::Index* index = nullptr;
  ObjectStore* index_store = nullptr;
};

/// What all the threads of one run of a scan share. Thread-safe.
class ScanContext : public ScanEnvironment {
 public:
  ScanContext(ScanRequest request, const ScanEnvironment& environment);
  ScanContext(const ScanContext&) = delete;
  ScanContext& operator=(const ScanContext&) = delete;
  ~ScanContext();

  const ScanRequest& request() const { return request_; }
  WorkSharing& work_sharing() { return work_sharing_; }
  /// Null unless the table is remote.
  ReadAhead* read_ahead() const { return read_ahead_.get(); }
  IoPool* io_pool() const { return read_ahead_ ? &read_ahead_->pool() : nullptr; }
  /// Null unless the table has an index.
  ScanIndex* scan_index() const { return scan_index_.get(); }
  size_t page_budget() const { return page_budget_; }
  bool Uses(Rule rule) const { return request_.rules.Has(rule); }
  ComputedZone WithComputed(const Zone& zone) const { return {request_.columns, zone}; }

  /// Has the table list the files of some of its manifests, and returns their numbers.
  FileRange ListFiles(std::span<const size_t> manifests);
  /// Must come before any loop over all of the table's files.
  void ListAllFiles();

  /// Judges the zone by the filters that are not yet in `satisfied`, if `rule` is on, and adds those that pass all its
  /// rows. If a filter passes none, returns the rule to credit with the skip.
  std::optional<Rule> RuleOut(const Zone& zone, Rule rule, SatisfiedFilters& satisfied) const;
  /// Counts a zone that a filter has ruled out by means of `rule`, and returns the rule to credit with the skip.
  Rule NoteRuledOut(size_t filter, Rule rule) const;
  bool IsFullMatch(const SatisfiedFilters& satisfied) const { return satisfied.count() == request_.filters.size(); }
  /// Whether every filter that is not satisfied is a hint, and so needn't be applied.
  bool IsOnlyHintsOpen(const SatisfiedFilters& satisfied) const;
  /// Returns the filters that a file satisfies before any rule is applied: at most the one that drops deleted rows.
  SatisfiedFilters InitiallySatisfied(size_t file) const;

  /// Returns the compiled form of a test within the request's filters. A join filter's tests only judge zones, and give
  /// null.
  const ValueFilter* Compiled(const ColumnTest& test) const;
  /// Finds the scan's columns in a file's schema. The result is cached, and lasts as long as the context.
  const SchemaMatch& Match(size_t file, const parquet::Footer& footer);

  /// Credits a rule with a file that is never opened. `rows` is 0 if they are not known.
  void SkipFile(size_t file, Rule rule, uint64_t rows = 0);
  /// Calls `change` with the row group's `Fate`, if the scan is traced.
  template <class Change>
  void Trace(size_t file, size_t row_group, const Change& change) const {
    if (trace != nullptr) {
      trace->Note(file, row_group, change);
    }
  }

  void AddProgress(double files) { files_done_ += files; }
  /// Returns the share of the files listed so far that is done, from 0 to 1.
  double progress() const;

 private:
  using Matches = std::map<std::pair<const parquet::Schema*, int64_t>, SchemaMatch>;

  void TraceNewFiles() const;
  SchemaMatch MakeMatch(size_t file, const parquet::Footer& footer) const;

  ScanRequest request_;
  std::unordered_map<const ColumnTest*, ValueFilter> compiled_;
  size_t page_budget_ = host.PageBudget();
  WorkSharing work_sharing_;
  std::unique_ptr<ScanIndex> scan_index_;
  std::unique_ptr<ReadAhead> read_ahead_;
  std::mutex matches_mutex_;
  Matches matches_;
  std::atomic<const Matches::value_type*> last_match_ = nullptr;  ///< Spares most files the lock.
  std::atomic<double> files_done_ = 0;
};

}  // namespace winnow
