#pragma once

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {

/// A scan's statistics callback. It gives only a guess at the number of distinct values, by which DuckDB orders joins,
/// and which unlike bounds it never takes for the truth.
db::unique_ptr<db::BaseStatistics> EstimateColumn(db::ClientContext& context,
                                                  db::TableFunctionGetStatisticsInput& input);

/// Gives a join the bounds of its build side's key, if that is a column of one file. DuckDB then looks dense keys up in
/// an array. It comes after DuckDB's passes, so they rewrite nothing on the strength of the bounds.
void BoundBuildKey(db::LogicalOperator& op);

}  // namespace winnow::host
