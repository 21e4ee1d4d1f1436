#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "paimon/listing.hpp"

namespace winnow::paimon {

struct SystemTable;

/// One reading of a system table. Its rows are at least those that the predicate passes, and the host filters them.
struct SystemQuery {
  Store& store;
  const PinnedTable& table;
  const SystemTable& system;
  Predicate predicate;
  std::vector<bool> is_used;  ///< By column.
  RuleSet rules;
  ScanCounters& counters;

  /// The values that a wanted row can have in a column, NULL aside. The rule `system_table_pushdown`.
  ValueSet Wanted(std::string_view column) const;
  bool Uses(std::string_view column) const;
};

/// A list of names is one string, with a NUL after each.
using SystemRows = std::vector<std::vector<Cell>>;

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

/// In either case, or null.
const SystemTable* FindSystemTable(const std::string& name);

SystemRows ReadPartitions(const SystemQuery& query);
SystemRows ReadBuckets(const SystemQuery& query);
SystemRows ReadFiles(const SystemQuery& query);

// The cells of those rows.
inline Cell NumberCell(std::optional<int64_t> number) { return number ? Cell(Int128{*number}) : Cell(); }
inline Cell TextCell(std::optional<std::string> text) { return text ? Cell(std::move(*text)) : Cell(); }
/// From milliseconds by a wall clock, or with a `zone`, since the epoch.
Cell TimeCell(std::optional<int64_t> millis, TimeZone* zone = nullptr);

}  // namespace winnow::paimon
