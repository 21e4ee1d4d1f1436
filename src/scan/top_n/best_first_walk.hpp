#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "scan/read/row_matcher.hpp"
#include "scan/skip/page_pruner.hpp"

namespace winnow {

/// Goes through a row group's pages best first, and leaves out those that the boundary rules out as it tightens.
class BestFirstWalk {
 public:
  /// Prunes the pages. Single rows are tested against the boundary by `key_columns`, which are a prefix of the
  /// ranking's columns.
  BestFirstWalk(RowGroupReader& reader, const Ranking& ranking, std::span<const size_t> key_columns);

  /// If the walk is done at the start, the row group has been counted as skipped.
  bool is_done() const { return span_ == spans_.size(); }
  /// Whether there is nothing to leave out, as the row group's keys are one page.
  bool is_one_piece() const { return spans_.size() == 1 && spans_[0].rows.size() == reader_.task().rows(); }

  /// Returns the rows of the next batch that pass the filters and may win, as `RowMatcher::Match` gives them.
  RowSet Next(RowMatcher& matcher);
  /// Returns the bounds on the ranking's keys for the rows that `Next` gave last.
  KeyBounds bounds() const { return bounds_; }
  /// Returns the boundary that those rows were judged against, or null.
  const Boundary* boundary() const { return boundary_.get(); }

 private:
  RowRange TakeBatch();

  RowGroupReader& reader_;
  const Ranking& ranking_;
  std::span<const size_t> key_columns_;
  std::vector<Span> spans_;
  size_t span_ = 0;
  uint32_t taken_ = 0;  ///< How many rows of the current span have been taken.
  bool backwards_ = false;
  KeyBounds bounds_;
  std::shared_ptr<const Boundary> boundary_;
};

}  // namespace winnow
