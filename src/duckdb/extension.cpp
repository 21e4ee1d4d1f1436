#include "duckdb/bind/schema_file.hpp"
#include "duckdb/bind/takeover.hpp"
#include "duckdb/duckdb_api.hpp"
#include "duckdb/index/index_functions.hpp"
#include "duckdb/plan/plan_hooks.hpp"
#include "duckdb/plan/write_guard.hpp"
#include "duckdb/report/sql_functions.hpp"
#include "duckdb/settings.hpp"
#include "duckdb/tables/attach.hpp"
#include "duckdb/tables/format_function.hpp"

extern "C" {

DUCKDB_CPP_EXTENSION_ENTRY(winnow, loader) {
  using namespace winnow::host;
  loader.SetDescription("Reads only the Parquet pages that can change the answer");
  db::DBConfig& config = db::DBConfig::GetConfig(loader.GetDatabaseInstance());
  Settings::Register(config);
  RegisterSqlFunctions(loader);
  RegisterIndexFunctions(loader);
  RegisterPlanHooks(loader.GetDatabaseInstance());
  RegisterWriteGuard(loader, config);
  RegisterSchemaFiles(loader.GetDatabaseInstance());
  TakeOverParquetScans(loader);
  for (const winnow::TableFormat* format : winnow::TableFormats()) {
    loader.RegisterFunction(MakeFormatFunction(*format));
    RegisterCatalog(loader, config, *format);
  }
}
}
