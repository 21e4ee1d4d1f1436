#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scan/inspect/inventory.hpp"
#include "scan/rules.hpp"
#include "scan/top_n/shared_boundary.hpp"

namespace winnow {

/// A column or an expression whose bounds a traced scan judges, in the words of its host's SQL.
struct TracedKey {
  /// A value as text. Unless it is a string, it also has a number that gives its place on an axis.
  struct Shown {
    std::string text;
    std::optional<double> place = {};
  };

  size_t column = 0;
  std::string role;  ///< "filter", "join", "order", "further order" or "group".
  std::string sql;
  std::vector<std::string> inputs;  ///< The table's columns that it is made of.
  std::string type;
  /// Gives nothing for a bound that is no value of the type. It is called after the query has ended.
  std::function<std::optional<Shown>(const Scalar& value)> show;
  bool has_range = false;
  bool is_partition = false;
  bool descending = false;
  ColumnTest wanted = {};  ///< The key's values that pass all the filters.
};

/// A table whose files a scan reads as plain Parquet, and so without regard to which of their rows count.
struct EnclosingTable {
  std::string format;
  std::string call;  ///< The SQL that reads it as a table.
};

/// What was asked of a traced scan.
struct TracedQuery {
  std::string call;  ///< The SQL that reads the same table.
  std::vector<EnclosingTable> enclosing_tables;
  std::vector<std::string> columns;
  std::vector<TracedKey> keys;
  std::vector<std::string> filters_without_range;
  std::vector<RuleStop> stops;
  std::vector<std::string> patterns;  ///< The argument of `read_parquet`.
  /// The parts of an index that could serve the scan, each as an option of `winnow_index` and an expression.
  std::vector<std::pair<std::string, std::string>> index_wishes;
  uint64_t best_rows = 0;  ///< The N of its top-N, if it has one.
  bool has_limit = false;
  bool has_aggregation = false;
};

/// Records all that a scan could have read, and what became of each file and row group, where `ScanCounters` has only
/// the sums. It outlives the query. Thread-safe.
class ScanTrace {
 public:
  /// Is used as the row group's number for a file that was skipped whole.
  static constexpr size_t kWholeFile = std::numeric_limits<size_t>::max();

  struct Fate {
    std::optional<Rule> skipped_by;
    uint64_t pages_read = 0;
    uint64_t bytes_read = 0;
    std::map<Rule, uint64_t> rows_in_skipped_pages;
  };

  explicit ScanTrace(TracedQuery query) : query_(std::move(query)) {}

  /// Takes the inventory of the files that the table has listed since the last call.
  void AddNewFiles(const ScanRequest& request, const ScanEnvironment& environment);

  template <class Change>
  void Note(size_t file, size_t row_group, const Change& change) {
    const std::scoped_lock lock(mutex_);
    change(fates_[{file, row_group}]);
  }

  /// Sets the boundary that the scan ranks its zones against, unless there are several.
  void SetBoundary(std::shared_ptr<const SharedBoundary> boundary) {
    const std::scoped_lock lock(mutex_);
    boundary_ = std::move(boundary);
  }

  /// Writes what `python/winnow/_report/trace.py` reads.
  std::string ToJson() const;

 private:
  class Writer;

  TracedQuery query_;
  mutable std::mutex mutex_;
  std::vector<FileInventory> files_;
  std::map<std::pair<size_t, size_t>, Fate> fates_;
  std::shared_ptr<const SharedBoundary> boundary_;
};

}  // namespace winnow
