#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "duckdb/duckdb_api.hpp"
#include "formats/paimon/system/system_tables.hpp"

namespace winnow::host {

/// What a Paimon scan reads: a table at one snapshot, or one of its system tables.
struct PaimonSource {
  std::string name;
  std::shared_ptr<const paimon::PinnedTable> table;
  const paimon::SystemTable* system = nullptr;

  void Describe(db::vector<db::LogicalType>& types, db::vector<db::Identifier>& names) const;
};

/// Only the one that `count(*)` reads. Rows have no ids.
inline db::virtual_column_map_t PaimonVirtualColumns() {
  return {{db::COLUMN_IDENTIFIER_EMPTY, db::TableColumn("", db::LogicalType::BOOLEAN)}};
}

/// A table's path or its name in a catalog, its branch, and the snapshot that is asked for.
using PaimonKey = std::tuple<std::string, std::string, paimon::TimeTravel>;
using OpenTable = std::function<std::optional<paimon::PinnedTable>()>;

/// Opens a table once for each query, so that all its scans see one snapshot, under any of its names. Null if `open`
/// finds none.
std::shared_ptr<const paimon::PinnedTable> PinForQuery(db::ClientContext& context, const PaimonKey& key,
                                                       const OpenTable& open);

/// From the value of `AT (VERSION => ...)` or `AT (TIMESTAMP => ...)`.
paimon::TimeTravel ToTimeTravel(db::ClientContext& context, const db::Identifier& unit, const db::Value& value);

}  // namespace winnow::host
