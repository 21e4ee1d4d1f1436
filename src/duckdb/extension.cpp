#include "duckdb/duckdb_api.hpp"
#include "duckdb/paimon_attach.hpp"
#include "duckdb/paimon_function.hpp"
#include "duckdb/plan_hooks.hpp"
#include "duckdb/schema_file.hpp"
#include "duckdb/settings.hpp"
#include "duckdb/sql_functions.hpp"
#include "duckdb/takeover.hpp"
#include "duckdb/write_guard.hpp"

extern "C" {

DUCKDB_CPP_EXTENSION_ENTRY(winnow, loader) {
  using namespace winnow::host;
  loader.SetDescription("Reads only the Parquet pages that can change the answer");
  db::DBConfig& config = db::DBConfig::GetConfig(loader.GetDatabaseInstance());
  Settings::Register(config);
  RegisterSqlFunctions(loader);
  RegisterPlanHooks(loader.GetDatabaseInstance());
  RegisterWriteGuard(loader, config);
  RegisterSchemaFiles(loader.GetDatabaseInstance());
  TakeOverParquetScans(loader);
  loader.RegisterFunction(ReadPaimonFunction());
  RegisterPaimonCatalog(loader, config);
}
}
