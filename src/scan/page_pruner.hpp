#pragma once

#include <vector>

#include "prune/predicate.hpp"
#include "prune/zone.hpp"
#include "scan/row_group_reader.hpp"

namespace winnow {

/// Neighbouring rows of a row group that have to be looked at.
struct Span {
  RowRange rows;
  Proofs proofs;
  ColumnBounds key_bounds = {};  ///< Of a top-N's key.
};

/// A demand that tightens while the scan runs, as it stands now, and the rule that gets the credit for it.
struct MovingDemand {
  Predicate predicate;
  Rule rule = Rule::kHostHints;
};

/// Judges a row group by its Bloom filters, its pages' bounds and its dictionaries, cheapest first. Returns what is
/// left, in row order; if that is nothing, the row group has been counted as skipped.
std::vector<Span> PrunePages(RowGroupReader& reader, const MovingDemand& demand);

}  // namespace winnow
