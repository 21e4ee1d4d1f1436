#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "encoding/message.hpp"
#include "formats/table_format.hpp"

namespace winnow::jni {

/// A table in any table format, at the snapshot that the driver found when it loaded it. See SnapshotSource.scala.
struct LoadedTable {
  std::shared_ptr<const TableSnapshot> snapshot;
  std::string system_table;  ///< Empty for the table itself.

  /// Looks for a table at the path that a message names. The reply says whether there is one, and describes it.
  static std::string Find(MessageReader& in, ObjectStore& store);
  static LoadedTable Restore(std::string_view saved);
  static TimeTravel ReadTimeTravel(MessageReader& in);
  static std::map<std::string, std::string> ReadOptions(MessageReader& in);

  /// Writes the bytes for `Restore`, the table's folder and its columns.
  MessageWriter& Describe(MessageWriter& out) const;

  /// Replaces the types that Spark gave a scan's columns with the table's own, as Spark lacks some, such as `TIME`.
  void Retype(std::vector<ScanColumn>& columns) const;
};

}  // namespace winnow::jni
