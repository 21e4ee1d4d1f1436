#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "formats/paimon/metadata/listing.hpp"
#include "formats/system_rows.hpp"

namespace winnow::paimon {

struct SystemTable;

/// One reading of one of a table's system tables.
struct SystemQuery : SystemRequest {
  const PinnedTable& table;
  const SystemTable& system;

  /// Applies the rule `system_table_pushdown`: returns the values that a wanted row can have in a column, NULL aside.
  /// That is every value if the table has no such column.
  ValueSet Wanted(std::string_view column) const;
  bool Uses(std::string_view column) const;
};

/// One of the tables that describe a table, with the columns and text of Java's Paimon 2.0.0.
struct SystemTable {
  struct Column {
    std::string_view name;
    TypeId type;
  };

  std::string_view name;
  std::vector<Column> columns;
  SystemRows (*read)(const SystemQuery& query);
};

/// Returns the system table with this name, in upper or lower case, or null.
const SystemTable* FindSystemTable(const std::string& name);

// These are defined in partition_tables.cpp.
SystemRows ReadPartitions(const SystemQuery& query);
SystemRows ReadBuckets(const SystemQuery& query);
SystemRows ReadFiles(const SystemQuery& query);

/// Returns a local time in microseconds. `millis` is local already, unless a `zone` is given: then it counts from the
/// epoch.
std::optional<int64_t> ShownTime(std::optional<int64_t> millis, TimeZone* zone = nullptr);

}  // namespace winnow::paimon
