#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "formats/iceberg/scan/table_scan.hpp"

namespace winnow::iceberg {

/// Turns a data file's deletes, of all three kinds, into one mask of its rows. The file then stands alone, so no rule
/// needs to know of deletes. It lives for one scan, and reads each file of equality deletes once. Thread-safe.
class DeletedRowFinder {
 public:
  explicit DeletedRowFinder(const TableScan& scan);
  ~DeletedRowFinder();

  /// The file must have been opened, and so have shown that it has as many rows as its manifest says.
  RowMask Find(const DataFile& file);

 private:
  class DeletedKeys;
  /// The key of a partition, and the ids of some columns.
  using KeySpace = std::pair<std::string, std::vector<int64_t>>;

  DeletedKeys& KeysIn(const KeySpace& space, const ContentFile& deletes);

  const TableScan& scan_;
  std::mutex mutex_;
  std::map<KeySpace, std::unique_ptr<DeletedKeys>> keys_;
};

}  // namespace winnow::iceberg
