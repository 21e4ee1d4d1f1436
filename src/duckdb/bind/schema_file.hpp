#pragma once

#include <string>

#include "duckdb/duckdb_api.hpp"
#include "parquet/metadata/footer.hpp"

namespace winnow::host {

/// Returns a file in memory with the schema and row count of the one at `path`, the same Hive keys, and no row groups.
/// DuckDB's bind derives the same columns from it, and is spared the column chunks, which are nearly all of a footer.
db::OpenFileInfo SchemaFile(const std::string& path, const parquet::Footer& footer);

/// Lets a database open such files.
void RegisterSchemaFiles(db::DatabaseInstance& database);

}  // namespace winnow::host
