#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "duckdb/files/duckdb_store.hpp"
#include "index/index_reader.hpp"
#include "lake/metadata_cache.hpp"

namespace winnow::host {

/// Gives the footers of files as they are now: from the database's cache, from an index, or from the files.
/// Thread-safe.
class FooterReader {
 public:
  /// The index may be null.
  FooterReader(db::ClientContext& context, const index::Index* index);

  /// Returns nothing if only DuckDB can read the file.
  std::optional<VersionedFooter> TryRead(const db::OpenFileInfo& file);

 private:
  db::ClientContext& context_;
  DuckDbStore store_;
  std::optional<index::IndexReader> catalog_;
};

inline std::optional<VersionedFooter> TryReadFooter(db::ClientContext& context, const db::OpenFileInfo& file) {
  return FooterReader(context, nullptr).TryRead(file);
}

/// Returns the schema of each file, or null where only DuckDB can read it.
std::vector<std::shared_ptr<const parquet::Schema>> ReadSchemas(db::ClientContext& context,
                                                                const std::vector<db::OpenFileInfo>& files,
                                                                const index::Index* index);

}  // namespace winnow::host
