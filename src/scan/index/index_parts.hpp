#pragma once

#include <string>
#include <vector>

#include "index/head.hpp"
#include "scan/request.hpp"

namespace winnow {

/// One entry of an index's definition, found among a scan's columns.
struct IndexPart {
  index::SectionKind kind = index::SectionKind::kKeys;
  std::string text;
  index::Transform transform;
  size_t column = 0;
  std::vector<size_t> children = {};  ///< Leads from the column to the values, through structs, lists and maps.
};

struct IndexParts {
  std::vector<IndexPart> postings;  ///< The keys, and then the words.
  std::vector<IndexPart> keys_of_totals;
  bool has_totals = false;

  /// Throws `std::invalid_argument` for a column that is missing, or that can't be indexed in the way that is asked.
  static IndexParts Of(const index::Definition& definition, const std::vector<ScanColumn>& columns);
};

}  // namespace winnow
