#pragma once

#include <string>

namespace winnow::paimon {

/// `t`, `t$files`, `t$branch_b` or `t$branch_b$files`.
struct TableName {
  std::string table;
  std::string branch = {};
  std::string system_table = {};

  /// A dollar sign that is followed by nothing of the kind is part of the table's name.
  static TableName Parse(std::string name);
};

}  // namespace winnow::paimon
