#include <deque>

#include "scan/read/row_group_cursor.hpp"
#include "scan/schedule/ranked_schedule.hpp"
#include "scan/schedule/row_counts.hpp"
#include "scan/top_n/top_n_search.hpp"

namespace winnow {
namespace {

/// Candidates wait for the final boundary, at four bytes each. Past this many, as when a key has few values and all
/// ties are kept, they are delivered at once to bound that memory.
constexpr size_t kMaxWaitingRows = size_t{1} << 20;
/// A reader that is kept for its candidates spares them a second read of their keys, but holds a descriptor and some
/// pages.
constexpr size_t kMaxKeptReaders = 4;

/// Runs a top-N in three phases, each shared among the threads:
///  1. open the files, and drop the row groups that lie beyond a boundary counted from the footers;
///  2. search the rest best first, reading only filter and key columns;
///  3. fetch the other columns, for the rows that are within the final boundary.
class TopNSchedule final : public RankedSchedule {
 public:
  TopNSchedule(ScanContext& context, const TopN& top_n) : RankedSchedule(context), search_(context, top_n) {
    ListFirstFiles(search_.ranking());
  }

 private:
  const Ranking& ranking() const override { return search_.ranking(); }

  void SkipEarly(std::vector<RankedZone>& some) const override { search_.SkipByRowCounts(some); }

  void Plan() override {
    search_.Shorten(PassOverOffset(ranking(), found_));
    search_.Count(found_.zones);
    to_search_ = OrderForVisit(found_.All(), ranking());
    uint64_t rows = 0;
    for (const RankedZone* zone : to_search_) {
      rows += zone->rows;
    }
    // With a winner in every few batches, every page is needed in the end, and waiting would only have it read twice.
    lets_candidates_wait_ =
        search_.is_running() && (search_.count() <= kBatchRows || search_.count() < rows / (4 * kBatchRows));
  }

  Assignment NextOfPlan(std::unique_lock<std::mutex>& lock, RowMatcher& matcher, uint64_t /*last_batch*/) override {
    while (!has_failed_) {
      // The first search often rules out all other zones, so the scan starts with one, and allows one more at a time
      // for each that has ended. It starts with two if so many rows are wanted that candidates don't wait.
      if (running_jobs_ <= searches_ended_ + static_cast<size_t>(!lets_candidates_wait_) && HasCandidate(to_search_)) {
        if (to_search_.front()->is_row_group()) {
          return Search(lock, matcher);
        }
        const bool has_candidates = OpenFirst(lock, to_search_, matcher);
        searches_ended_ += static_cast<size_t>(!has_candidates);
        return {.kind = Assignment::Kind::kAskAgain};
      }
      if (running_jobs_ > 0 && searches_ended_ == 0) {
        return {.kind = Assignment::Kind::kHelp};
      }
      if (running_jobs_ > 0) {
        job_ended_.wait(lock);
      } else if (waiting_.empty()) {
        break;
      } else {
        search_.Update();
        return Fetch(lock, PopFront(waiting_), matcher);
      }
    }
    return {};
  }

  Assignment Search(std::unique_lock<std::mutex>& lock, RowMatcher& matcher) {
    const RankedZone& zone = *PopFront(to_search_);
    if (!Pin(lock, zone, to_search_)) {
      return {.kind = Assignment::Kind::kAskAgain};
    }
    FetchFirst(to_search_, CountToFetchEarly(searches_ended_));
    const bool is_best = searches_ended_ + running_jobs_ == 0 &&
                         !ranking().order().LikelyBestKey(zone.bounds).empty() && context_.Uses(Rule::kTopNOrder);
    Candidates found = RunUnlocked(lock, [&] {
      Candidates candidates = search_.Search(zone.task, is_best, matcher);
      if (candidates.rows.empty()) {
        candidates.reader.reset();  // Freeing its memory here keeps that work outside the lock.
      }
      return candidates;
    });
    ++searches_ended_;
    if (found.rows.empty()) {
      return {.kind = Assignment::Kind::kAskAgain};
    }
    if (!lets_candidates_wait_ || waiting_rows_ + found.rows.size() > kMaxWaitingRows) {
      return Fetch(lock, std::move(found), matcher);
    }
    if (waiting_.size() >= kMaxKeptReaders) {
      found.reader.reset();
    }
    waiting_rows_ += found.rows.size();
    waiting_.push_back(std::move(found));
    return {.kind = Assignment::Kind::kAskAgain};
  }

  Assignment Fetch(std::unique_lock<std::mutex>& lock, Candidates candidates, RowMatcher& matcher) {
    const uint64_t batch = NewBatch();
    lock.unlock();
    search_.DropBeyondBoundary(candidates, matcher);
    return {.kind = Assignment::Kind::kRows,
            .batch = batch,
            .cursor = std::make_unique<RowGroupCursor>(std::move(candidates.reader), std::move(candidates.rows))};
  }

  TopNSearch search_;
  std::deque<const RankedZone*> to_search_;
  size_t searches_ended_ = 0;
  bool lets_candidates_wait_ = false;
  std::deque<Candidates> waiting_;
  size_t waiting_rows_ = 0;
};

}  // namespace

std::unique_ptr<Schedule> MakeTopNSchedule(ScanContext& context, const TopN& top_n) {
  return std::make_unique<TopNSchedule>(context, top_n);
}

}  // namespace winnow
