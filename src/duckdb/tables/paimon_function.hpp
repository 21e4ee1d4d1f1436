#pragma once

#include <memory>

#include "duckdb/tables/paimon_source.hpp"

namespace winnow::host {

/// `read_paimon(path, version, timestamp, branch)`. The tables of a catalog are scanned by it too.
db::TableFunction ReadPaimonFunction();

/// Makes that function a scan of `source`, and returns its bind data.
db::unique_ptr<db::FunctionData> BindPaimonScan(db::ClientContext& context, std::shared_ptr<const PaimonSource> source,
                                                db::BaseTableFunction& function);

}  // namespace winnow::host
