#pragma once

#include <memory>
#include <string>
#include <vector>

#include "duckdb/bind/scan_bind_data.hpp"
#include "duckdb/files/duckdb_store.hpp"
#include "duckdb/index/index_folder.hpp"
#include "duckdb/scan/scan_setup.hpp"
#include "index/index.hpp"

namespace winnow::host {

/// The table that the argument of `winnow_index` and its kin stands for, and that table's index.
class IndexedSource {
 public:
  /// `source` is what `read_parquet` takes, the folder of a table in any format, or the name of a table or a view.
  IndexedSource(db::ClientContext& context, const db::Value& source);

  /// The index that queries on the source would use, or else an empty one in the place for it.
  const index::Index& index() const { return index_; }
  DuckDbStore& store() { return store_; }

  /// Lists the table for a scan of those of these columns that it has. It may be called only once.
  ScanSetup& Open(const std::vector<std::string>& columns);
  /// Returns the request of that scan, in which every column has its name.
  const ScanRequest& request() const { return named_request_; }
  bool HasColumn(const std::string& name);
  /// Whether the source would stand for a file at this absolute path, if there were one.
  bool WouldHave(const std::string& path) const;

 private:
  void Bind(const std::string& from);
  void BindFiles();
  std::vector<std::string> ColumnNames() const;

  db::ClientContext& context_;
  DuckDbStore store_;
  std::string files_;  ///< The source as an argument for `read_parquet`, if it is one.
  std::vector<std::string> patterns_;
  std::string root_;
  index::Index index_;
  std::unique_ptr<ScanBindData> data_;
  ScanCounters counters_;
  std::unique_ptr<ScanSetup> setup_;
  ScanRequest named_request_;
};

}  // namespace winnow::host
