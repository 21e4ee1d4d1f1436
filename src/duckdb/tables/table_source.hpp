#pragma once

#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "duckdb/duckdb_api.hpp"
#include "formats/table_format.hpp"
#include "index/location.hpp"
#include "io/paths.hpp"

namespace winnow::host {

/// What the scan of a table format reads: a table at one snapshot, or one of its system tables.
struct TableSource {
  /// Throws if DuckDB couldn't tell the columns' names apart.
  TableSource(std::string shown_name, std::shared_ptr<const TableSnapshot> its_snapshot, std::string its_system_table);

  std::string name;  ///< The name or path as the query spells it.
  std::shared_ptr<const TableSnapshot> snapshot;
  std::string system_table;
  std::vector<TableColumn> columns;

  const TableFormat::Names& format() const { return snapshot->format().names(); }
  /// Returns the table's folder, as its index names it.
  std::string root() const { return WithoutFinalSlashes(index::AbsolutePath(snapshot->location())); }
  void Describe(db::vector<db::LogicalType>& types, db::vector<db::Identifier>& names) const;
};

/// Returns only the column that `count(*)` reads, as rows have no ids.
inline db::virtual_column_map_t SnapshotVirtualColumns() {
  return {{db::COLUMN_IDENTIFIER_EMPTY, db::TableColumn("", db::LogicalType::BOOLEAN)}};
}

/// A table's path or its name in a catalog, its branch, and the snapshot that is asked for.
using SnapshotKey = std::tuple<std::string, std::string, TimeTravel>;
using OpenSnapshot = std::function<std::shared_ptr<const TableSnapshot>()>;

/// Opens a table once for each query, so that all its scans see one snapshot, under any of its names. Returns null if
/// `open` finds none.
std::shared_ptr<const TableSnapshot> PinForQuery(db::ClientContext& context, const SnapshotKey& key,
                                                 const OpenSnapshot& open);

/// Converts the value of `AT (VERSION => ...)` or `AT (TIMESTAMP => ...)`.
TimeTravel ToTimeTravel(db::ClientContext& context, const db::Identifier& unit, const db::Value& value);

}  // namespace winnow::host
