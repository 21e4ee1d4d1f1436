#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "scan/read/row_matcher.hpp"
#include "scan/top_n/ranked_zones.hpp"

namespace winnow {

/// The rows of one row group that passed the filters and could still win when they were read.
struct Candidates {
  RowGroupTask task;
  std::vector<uint32_t> rows = {};              ///< Ascending.
  Key best = {};                                ///< None of them is better.
  std::unique_ptr<RowGroupReader> reader = {};  ///< If it is kept, with the pages that were loaded last.
};

/// The search for the rows of a `TopN`, in which the scan sets its own boundary. Thread-safe.
class TopNSearch {
 public:
  TopNSearch(ScanContext& context, const TopN& top_n);

  const Ranking& ranking() const { return ranking_; }
  /// Whether the rows that are read tighten the boundary.
  bool is_running() const { return is_running_; }

  /// Skips those of some zones that the others among them beat by their row counts. They would lose in the whole too.
  void SkipByRowCounts(std::vector<RankedZone>& some) const;
  /// Sets the boundary from the row counts of the zones that match in full. Comes before any is searched.
  void Count(const std::vector<RankedZone>& zones);

  /// Reads only the filter and key columns of a row group, best pages first, and tightens the boundary as it goes.
  /// If no row is left, the row group has been counted as finished or skipped.
  ///
  /// The favourite, which has the best bound of all, nearly always holds winners, and the other threads are idle while
  /// it is searched. If its keys are one page, they load its other columns meanwhile.
  Candidates Search(const RowGroupTask& task, bool is_best, RowMatcher& matcher);

  /// Brings a boundary that lags behind its keys up to date.
  void Settle() { boundary_->Settle(); }
  /// Drops the candidates that the boundary has since passed, and gives them a reader.
  void DropBeyondBoundary(Candidates& candidates, RowMatcher& matcher) const;

 private:
  Key CountedAmong(const std::vector<RankedZone>& zones) const;
  bool IsCounted(const RankedZone& zone) const;
  /// The rows that were counted to prove a boundary must still be there to be read. Returns false if some are not.
  bool PinRowsWithin(const Key& boundary, const std::vector<RankedZone>& zones) const;

  ScanContext& context_;
  const TopN& top_n_;
  std::shared_ptr<SharedBoundary> boundary_;
  Ranking ranking_;
  bool is_running_;
};

}  // namespace winnow
