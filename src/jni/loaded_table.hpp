#pragma once

#include <memory>
#include <string>
#include <vector>

#include "encoding/message.hpp"
#include "formats/table_format.hpp"

namespace winnow::jni {

/// A table of some format as the driver found it when it was loaded. See SnapshotSource.scala.
struct LoadedTable {
  std::shared_ptr<const TableSnapshot> snapshot;
  std::string system_table;

  /// Looks for a table at the path that a message names. The reply says whether there is one, and if so has the bytes
  /// for `Restore` and the table's columns.
  static std::string Find(MessageReader& in, ObjectStore& store);
  static LoadedTable Restore(std::string_view saved);

  /// Gives a scan's columns the table's own types, of which Spark lacks some.
  void Retype(std::vector<ScanColumn>& columns) const;
};

}  // namespace winnow::jni
