#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "scan/row_matcher.hpp"
#include "scan/shared_boundary.hpp"

namespace winnow {

/// The rows of one row group that passed the filters and could still win when they were read.
struct Contenders {
  RowGroupTask task;
  std::vector<uint32_t> rows = {};              ///< Ascending.
  KeyBound best = {};                           ///< None of them is better.
  std::unique_ptr<RowGroupReader> reader = {};  ///< If it is kept, with the pages that were loaded last.
};

/// Reads only the filter and key columns of a row group, best pages first, and tightens the boundary as it goes.
/// If no row is left, the row group has been counted as finished or skipped.
///
/// The favourite, which has the best bound of all, nearly always holds winners, and the other threads are idle while it
/// is searched. If its key is one page, they load its other columns meanwhile.
Contenders SearchRowGroup(const RowGroupTask& task, bool is_favourite, const TopN& top_n, SharedBoundary& boundary,
                          RowMatcher& matcher);

/// Drops the contenders that the boundary has since passed. If any are left, there is a reader for them.
void DropOutrun(Contenders& contenders, const TopN& top_n, const Cutoff* cutoff, RowMatcher& matcher);

}  // namespace winnow
