#pragma once

#include <memory>

#include "duckdb/tables/table_source.hpp"

namespace winnow::host {

struct SystemScanData final : db::FunctionData {
  std::shared_ptr<const TableSource> source;
  RuleSet rules;
  /// On the table's columns. The filters that it comes from stay in the plan, and decide.
  Predicate predicate;
  bool is_reported = false;

  db::unique_ptr<db::FunctionData> Copy() const override { return db::make_uniq<SystemScanData>(*this); }
  bool Equals(const db::FunctionData& other) const override { return this == &other; }
  bool SupportStatementCache() const override { return false; }
};

/// Gives a function the callbacks of a scan of a system table. Its bind data must be a `SystemScanData`.
void UseSystemScan(db::BaseTableFunction& function);

/// Null unless it is such a scan.
SystemScanData* AsSystemScan(db::LogicalGet& scan);

}  // namespace winnow::host
