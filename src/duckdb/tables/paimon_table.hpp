#pragma once

#include <memory>

#include "duckdb/tables/file_table.hpp"

namespace winnow::host {

std::unique_ptr<FileTable> MakePaimonTable(db::ClientContext& context, const ScanBindData& data,
                                           const db::vector<db::ColumnIndex>& columns);

}  // namespace winnow::host
