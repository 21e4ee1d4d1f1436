#pragma once

#include <memory>

#include "duckdb/tables/table_source.hpp"

namespace winnow::host {

/// The bind data of a scan of a system table, such as `t$files`.
struct SystemScanData final : db::FunctionData {
  std::shared_ptr<const TableSource> source;
  RuleSet rules;
  /// A hint on the table's columns. The filters that it comes from stay in the plan, and test every row.
  Predicate predicate;
  bool is_reported = false;

  db::unique_ptr<db::FunctionData> Copy() const override { return db::make_uniq<SystemScanData>(*this); }
  bool Equals(const db::FunctionData& other) const override { return this == &other; }
  bool SupportStatementCache() const override { return false; }
};

/// Gives a function the callbacks of a scan of a system table. Its bind data must be a `SystemScanData`.
void UseSystemScan(db::BaseTableFunction& function);

/// Returns the bind data of such a scan, or null for any other.
SystemScanData* AsSystemScan(db::LogicalGet& scan);

}  // namespace winnow::host
