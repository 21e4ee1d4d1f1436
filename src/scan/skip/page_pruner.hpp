#pragma once

#include <vector>

#include "prune/zone.hpp"
#include "scan/read/row_group_reader.hpp"
#include "scan/top_n/ranking.hpp"

namespace winnow {

/// Neighbouring rows of a row group that have to be looked at.
struct Span {
  RowRange rows;
  SatisfiedFilters satisfied;
  std::vector<ColumnBounds> key_bounds = {};  ///< The bounds on the keys of the `Ranking`, if there is one.
};

/// Judges a row group by its Bloom filters, its pages' bounds and its dictionaries, cheapest first. Returns what is
/// left, in row order; if that is nothing, the row group has been counted as skipped.
std::vector<Span> PrunePages(RowGroupReader& reader, const Ranking* ranking = nullptr);

}  // namespace winnow
