#pragma once

#include <string>
#include <vector>

#include "index/index.hpp"
#include "lake/table.hpp"

namespace winnow {

struct IndexPartStatus {
  std::string part;        ///< One of "catalog", "keys", "words" and "totals".
  std::string expression;  ///< Empty for the catalog.
  uint64_t bytes = 0;
  uint64_t files = 0;  ///< How many of the table's files it covers, as they are now.
};

/// Describes each part of an index. The catalog's bytes include the segments' heads. The table must be listed.
std::vector<IndexPartStatus> DescribeIndex(const index::Index& index, ObjectStore& store, Table& table);

}  // namespace winnow
