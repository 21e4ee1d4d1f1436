#pragma once

#include <cstddef>
#include <memory>

#include "duckdb/duckdb_api.hpp"
#include "lake/metadata_cache.hpp"

namespace winnow::host {

/// What DuckDB's own bind has made of a call's files.
struct StockBind {
  std::shared_ptr<const db::MultiFileBindData> data;
  db::idx_t estimated_rows = 0;
};

/// The cached bind of one local file with no options. To bind again can take longer than the query.
struct KeptBind {
  StockBind bind;
  FileVersion version;
  size_t footer_size = 0;

  size_t memory_used() const {
    // An allowance for DuckDB's parsed form of the footer, which is far larger than its bytes.
    constexpr size_t kGrowthWhenParsed = 16;
    return sizeof(db::MultiFileBindData) + footer_size * kGrowthWhenParsed;
  }
};

}  // namespace winnow::host
