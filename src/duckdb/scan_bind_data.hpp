#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "duckdb/duckdb_api.hpp"
#include "duckdb/file_list.hpp"
#include "duckdb/settings.hpp"
#include "scan/request.hpp"

namespace winnow::host {

/// A filter on a scan. Its `BoundReferenceExpression` number `i` is the scan's column `columns[i]`.
struct BoundFilter {
  std::shared_ptr<const db::Expression> expression;
  std::vector<size_t> columns;
};

/// A Parquet scan that Winnow has taken over. The scan's columns are numbered as in `LogicalGet::GetColumnIds`.
struct ScanBindData final : db::FunctionData {
  std::string source;
  std::shared_ptr<const FileList> list;
  Settings settings;
  bool binary_as_text = false;
  bool assumes_no_nans = false;
  db::idx_t estimated_rows = 0;

  /// DuckDB's own function and what it bound: the columns, and the means to read a file that Winnow can't.
  std::shared_ptr<const db::BaseTableFunction> stock_function;
  std::shared_ptr<const db::MultiFileBindData> stock;

  // What the plan walk adds, after the last of DuckDB's passes that copy plans.
  std::vector<BoundFilter> moved_filters;
  std::optional<TopN> top_n;
  std::optional<Limit> limit;
  bool has_filters = true;
  bool is_reported = false;

  db::unique_ptr<db::FunctionData> Copy() const override { return db::make_uniq<ScanBindData>(*this); }
  bool Equals(const db::FunctionData& other) const override { return this == &other; }
  /// A prepared statement binds again at each run, and so sees the files as they are then.
  bool SupportStatementCache() const override { return false; }
};

}  // namespace winnow::host
