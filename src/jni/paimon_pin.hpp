#pragma once

#include <string>

#include "formats/paimon/system/system_tables.hpp"
#include "jni/message.hpp"
#include "scan/request.hpp"

namespace winnow::jni {

/// A Paimon table as the driver found it when it was loaded, and as every task then opens it.
struct PaimonPin {
  paimon::PinnedTable table;
  const paimon::SystemTable* system = nullptr;

  /// Finds the table and snapshot that a message names. Returns a pin for `Open`, and the table's columns.
  static std::string Find(MessageReader& in, ObjectStore& store);
  static PaimonPin Open(MessageReader& in, ObjectStore& store);

  /// Gives a scan's columns the table's own types, of which Spark lacks some.
  void Retype(std::vector<ScanColumn>& columns) const;
};

}  // namespace winnow::jni
