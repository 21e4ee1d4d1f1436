#pragma once

#include "duckdb/bind/scan_bind_data.hpp"

namespace winnow::host {

/// Gives a call whose bind data is a `ScanBindData` Winnow's callbacks, and none of DuckDB's.
void UseWinnowScan(db::BaseTableFunction& function);

/// These return a scan's bind data, or null unless the scan is Winnow's.
ScanBindData* AsWinnowScan(db::LogicalGet& scan);
const ScanBindData* AsWinnowScan(const db::PhysicalOperator& op);

}  // namespace winnow::host
