#pragma once

#include <string>

#include "duckdb/bind/scan_bind_data.hpp"
#include "scan/counters.hpp"

namespace winnow::host {

/// Returns what EXPLAIN shows of a scan: its demands, and the rules that can serve them.
db::InsertionOrderPreservingMap<std::string> Explain(const ScanBindData& data);

/// Adds the counters that EXPLAIN ANALYZE shows.
void AddMetrics(const ScanCounters& counters, db::OperatorMetrics& metrics);

}  // namespace winnow::host
