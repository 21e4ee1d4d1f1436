#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "duckdb/expressions/expressions.hpp"
#include "duckdb/tables/file_table.hpp"

namespace winnow::host {

/// The columns of one run of a scan: DuckDB's, and after them one for each struct field and each expression that is
/// filtered, sorted or grouped by. The rule `expression_ranges`.
class ScanColumns {
 public:
  ScanColumns(db::ClientContext& context, const FileTable& table, const RuleSet& rules);
  /// For a table that is made in memory, which has no use for further columns.
  ScanColumns(db::ClientContext& context, db::vector<db::LogicalType> types);

  const std::vector<ScanColumn>& columns() const { return columns_; }
  const db::LogicalType& type(size_t column) const { return types_[column]; }
  db::ClientContext& context() const { return context_; }

  /// The ordered column that holds `part` of an expression on these `columns`, if there can be one. It is added if it
  /// is new, so threads may share this only for parts that have been asked for before.
  std::optional<size_t> For(const db::Expression& part, const std::vector<size_t>& columns);
  std::optional<size_t> For(const ScanExpression& whole) { return For(*whole.expression, whole.columns); }

  /// Whether a column is likely to have bounds: it is no arbitrary function of what varies within files.
  bool HasBounds(size_t column) const;

  /// Keeps an expression for the host to evaluate, and returns its `host_id`.
  size_t Register(ScanExpression expression);
  const ScanExpression& expression(size_t host_id) const { return expressions_[host_id]; }

 private:
  std::optional<size_t> FieldFor(const db::Expression& part, const std::vector<size_t>& columns);
  std::optional<Formula> FormulaFor(const db::Expression& part, const std::vector<size_t>& columns);
  std::optional<Formula> CallFor(const db::Expression& part, const std::vector<size_t>& columns);
  size_t Add(ScanColumn column, const db::LogicalType& type);

  db::ClientContext& context_;
  bool adds_columns_;
  std::vector<ScanColumn> columns_;
  std::vector<db::LogicalType> types_;
  std::vector<ScanExpression> expressions_;
};

}  // namespace winnow::host
