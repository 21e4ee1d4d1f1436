#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// A scan's statistics callback. It gives only a guess at the number of distinct values, by which DuckDB orders joins,
/// and which unlike bounds it never takes for the truth.
db::unique_ptr<db::BaseStatistics> EstimateColumn(db::ClientContext& context,
                                                  db::TableFunctionGetStatisticsInput& input);

}  // namespace winnow::host
