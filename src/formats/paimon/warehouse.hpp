#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/paimon/metadata/pinned_table.hpp"
#include "formats/paimon/metadata/table_name.hpp"

namespace winnow::paimon {

/// A catalog of tables in databases. Thread-safe.
class Warehouse {
 public:
  virtual ~Warehouse() = default;

  /// Of `path/database.db/table`.
  static std::shared_ptr<Warehouse> InFolder(ObjectStore& store, const std::string& path);

  virtual std::vector<std::string> Databases(ObjectStore& store) = 0;
  virtual std::vector<std::string> Tables(ObjectStore& store, const std::string& database) = 0;
  /// Nothing if there is no such table. The name's system table is ignored.
  virtual std::optional<PinnedTable> Open(ObjectStore& store, const std::string& database, const TableName& name,
                                          const TimeTravel& travel) = 0;
};

}  // namespace winnow::paimon
