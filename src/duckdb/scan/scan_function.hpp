#pragma once

#include "duckdb/bind/scan_bind_data.hpp"

namespace winnow::host {

/// Gives a call whose bind data is a `ScanBindData` Winnow's callbacks, and none of DuckDB's.
void UseWinnowScan(db::BaseTableFunction& function);

/// Null unless Winnow has taken the scan over.
ScanBindData* AsWinnowScan(db::LogicalGet& scan);
const ScanBindData* AsWinnowScan(const db::PhysicalOperator& op);

}  // namespace winnow::host
