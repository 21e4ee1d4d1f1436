#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "formats/paimon/scan/data_files.hpp"

namespace winnow::paimon {

/// Returns the request's filters that test only the primary key, with their columns numbered as in that key. All
/// versions of a row have the same key, so these may be applied before a merge.
std::vector<ColumnTest> FindKeyTests(const Schema& schema, const ScanRequest& request);

/// The files of one bucket whose key ranges overlap. Merging them comes down to a deletion vector for each file, which
/// marks the rows that are superseded or only retract. The merge reads just the keys and sequence fields, and runs when
/// one of the files first has a row that passes the filters. Each file then stands alone, so skipping by any column
/// revives no old row. Thread-safe.
class MergeSection {
 public:
  /// Gives a section to each of `files` that needs one. Only the rows that pass `key_tests` will be merged. The tests
  /// number their columns as the primary key does.
  static void Assign(const TableScan& scan, std::vector<DataFile>& files, const std::vector<ColumnTest>& key_tests);

  MergeSection(const TableScan& scan, std::vector<ColumnTest> key_tests)
      : scan_(scan), key_tests_(std::move(key_tests)) {}

  const std::vector<DataFile>& files() const { return files_; }
  /// Returns the deleted rows of the file at this place in `files`. The first call merges, and others wait for it.
  std::shared_ptr<const RowMask> DeletedRows(size_t place);

 private:
  void Merge();
  /// Returns a file's mask, which starts as its deletion vector. The mask is allocated only once the file has been
  /// opened, and so has shown that it has as many rows as its manifest says.
  const std::shared_ptr<RowMask>& MaskOf(size_t place);

  TableScan scan_;
  std::vector<ColumnTest> key_tests_;
  std::vector<DataFile> files_;
  /// Each run lists places in `files_`. The keys ascend from each file of a run to the next, so one file of each is
  /// open at a time.
  std::vector<std::vector<size_t>> runs_;

  std::mutex mutex_;
  bool is_merged_ = false;
  std::vector<std::shared_ptr<RowMask>> deleted_;
};

}  // namespace winnow::paimon
