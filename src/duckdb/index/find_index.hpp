#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "duckdb/files/io_pool.hpp"
#include "duckdb/settings.hpp"
#include "index/index.hpp"

namespace winnow::host {

/// Returns the root of the table that the argument of `read_parquet` stands for.
std::string RootOfPatterns(db::ClientContext& context, std::vector<std::string> patterns);

/// Returns the places where the index of a root may lie, nearest first.
std::vector<index::Location> IndexLocations(db::ClientContext& context, const std::string& root);

/// Looks for a table's index. On an object store it does so on another thread, while the table is being listed.
class PendingIndex {
 public:
  PendingIndex(db::ClientContext& context, const Settings& settings, const std::string& root);
  PendingIndex(const PendingIndex&) = delete;
  PendingIndex& operator=(const PendingIndex&) = delete;
  ~PendingIndex();

  /// Returns null if there is none that the settings allow.
  std::shared_ptr<const index::Index> Get() const { return task_ ? task_->Get() : found_; }

 private:
  std::shared_ptr<const index::Index> found_;
  std::optional<DuckDbIoPool> pool_;
  std::optional<IoTask<std::shared_ptr<const index::Index>>> task_;
};

}  // namespace winnow::host
