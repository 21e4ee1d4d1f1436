#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "scan/read/row_matcher.hpp"
#include "scan/skip/page_pruner.hpp"

namespace winnow {

/// Goes through a row group's pages best first, and leaves out those that the boundary passes meanwhile.
class BestFirstWalk {
 public:
  /// Prunes the pages. Rows are cut off by `key_columns`, which are the first of the ranking's.
  BestFirstWalk(RowGroupReader& reader, const Ranking& ranking, std::span<const size_t> key_columns);

  /// If that is so at the start, the row group has been counted as skipped.
  bool is_done() const { return span_ == spans_.size(); }
  /// Whether there is nothing to leave out, as the row group's keys are one page.
  bool is_one_piece() const { return spans_.size() == 1 && spans_[0].rows.size() == reader_.task().rows(); }

  /// Those rows of the next batch that pass the filters and may win, as `RowMatcher::Match` gives them.
  RowSet Next(RowMatcher& matcher);
  /// Those of the ranking, for those rows.
  KeyBounds bounds() const { return bounds_; }
  /// The one that those rows met, or null.
  const Boundary* boundary() const { return boundary_.get(); }

 private:
  RowRange TakeBatch();

  RowGroupReader& reader_;
  const Ranking& ranking_;
  std::span<const size_t> key_columns_;
  std::vector<Span> spans_;
  size_t span_ = 0;
  uint32_t taken_ = 0;  ///< Rows of that span.
  bool backwards_ = false;
  KeyBounds bounds_;
  std::shared_ptr<const Boundary> boundary_;
};

}  // namespace winnow
