#include <algorithm>
#include <deque>
#include <iterator>
#include <optional>

#include "prune/judge.hpp"
#include "scan/file_pruner.hpp"
#include "scan/schedule.hpp"
#include "scan/top_n_search.hpp"

namespace winnow {
namespace {

/// Contenders past this many, as when a key has few values and all ties are kept, are delivered without waiting.
constexpr size_t kMostWaitingRows = size_t{1} << 20;
/// Each reader that is kept for its contenders holds a descriptor and some pages.
constexpr size_t kMostKeptReaders = 4;

/// Runs a top-N in three phases, each shared among the threads:
///  1. open the files, and drop the row groups that lie beyond a boundary counted from the footers;
///  2. search the rest best first, reading only filter and key columns;
///  3. fetch the other columns, for the rows that are within the final boundary.
class TopNSchedule final : public Schedule {
 public:
  TopNSchedule(ScanContext& context, const TopN& top_n) : context_(context), top_n_(top_n), boundary_(context, top_n) {}

  Assignment Next(RowMatcher& matcher, uint64_t /*last_batch*/) override {
    std::unique_lock lock(mutex_);
    while (!has_failed_) {
      if (next_file_ < context_.table.file_count()) {
        return OpenFiles(lock, matcher);
      }
      if (!is_planned_ && running_jobs_ == 0) {
        Plan();
      }
      if (is_planned_ && !host_files_.empty()) {
        return {.kind = Assignment::Kind::kHostFile, .file = PopFront(host_files_), .batch = batches_started_++};
      }
      // The first search often settles everything, so one more may run at once for each that has ended.
      if (is_planned_ && running_jobs_ <= searches_ended_ && HasZoneToSearch()) {
        return Search(lock, matcher);
      }
      if (is_planned_ && running_jobs_ > 0 && searches_ended_ == 0) {
        return {.kind = Assignment::Kind::kHelp};
      }
      if (running_jobs_ > 0) {
        job_ended_.wait(lock);
      } else if (waiting_.empty()) {
        break;
      } else {
        boundary_.Settle();
        return Fetch(lock, PopFront(waiting_), matcher);
      }
    }
    return {};
  }

 private:
  struct KeyZone {
    RowGroupTask task;
    ColumnBounds bounds;
    KeyBound promise;
  };

  template <class T>
  static T PopFront(std::deque<T>& queue) {
    T front = std::move(queue.front());
    queue.pop_front();
    return front;
  }

  Assignment OpenFiles(std::unique_lock<std::mutex>& lock, RowMatcher& matcher) {
    const size_t files = context_.table.file_count();
    const size_t first = next_file_;
    const size_t end = next_file_ = std::min(files, first + std::clamp<size_t>(files / 32, 1, 32));
    std::vector<size_t> for_host;
    std::vector<KeyZone> zones = RunUnlocked(lock, [&] {
      std::vector<KeyZone> found;
      for (size_t file = first; file < end; ++file) {
        PrunedFile pruned = PruneFile(context_, file, matcher);
        if (pruned.is_left_to_host) {
          for_host.push_back(file);
        }
        for (RowGroupTask& task : pruned.tasks) {
          ColumnBounds bounds = NamingFile(task.file->path(), [&] { return task.Bounds(top_n_.key.column); });
          KeyBound promise = top_n_.key.Promise(bounds);
          found.push_back({.task = std::move(task), .bounds = std::move(bounds), .promise = std::move(promise)});
        }
      }
      return found;
    });
    std::ranges::move(zones, std::back_inserter(zones_));
    std::ranges::copy(for_host, std::back_inserter(host_files_));
    return {.kind = Assignment::Kind::kAskAgain};
  }

  void Plan() {
    is_planned_ = true;
    if (context_.Uses(Rule::kTopNCounted)) {
      CountBoundary();
    }
    const auto cutoff = boundary_.Current();
    for (const KeyZone& zone : zones_) {
      if (!SkipIfBeyond(zone, cutoff.get())) {
        to_search_.push_back(&zone);
      }
    }
    const bool best_first = context_.Uses(Rule::kTopNOrder);
    std::ranges::sort(to_search_, [&](const KeyZone* a, const KeyZone* b) {
      const bool a_is_better = top_n_.key.MorePromising(a->promise, b->promise);
      if (best_first && (a_is_better || top_n_.key.MorePromising(b->promise, a->promise))) {
        return a_is_better;
      }
      // Among equals, such as zones with no bounds, a descending key is likelier to be best at the table's end.
      const auto place = [](const KeyZone* zone) { return std::pair(zone->task.file->index(), zone->task.row_group); };
      return best_first && top_n_.key.descending ? place(b) < place(a) : place(a) < place(b);
    });
  }

  void CountBoundary() {
    std::vector<CountedZone> counted;
    for (const KeyZone& zone : zones_) {
      if (context_.IsFullMatch(zone.task.proofs)) {
        counted.push_back({.worst = top_n_.key.Worst(zone.bounds), .rows = zone.task.rows()});
      }
    }
    if (const KeyBound bound = CountedBoundary(top_n_.key, std::move(counted), top_n_.count); bound.is_known) {
      boundary_.SetCounted(bound.value);
    }
  }

  static bool SkipIfBeyond(const KeyZone& zone, const Cutoff* cutoff) {
    const bool is_beyond = cutoff != nullptr && Judge(cutoff->may_win, zone.bounds) == Verdict::kNone;
    if (is_beyond) {
      zone.task.Skip(cutoff->rule);
    }
    return is_beyond;
  }

  bool HasZoneToSearch() {
    const auto cutoff = boundary_.Current();
    while (!to_search_.empty() && SkipIfBeyond(*to_search_.front(), cutoff.get())) {
      to_search_.pop_front();
    }
    return !to_search_.empty();
  }

  Assignment Search(std::unique_lock<std::mutex>& lock, RowMatcher& matcher) {
    const KeyZone& zone = *PopFront(to_search_);
    const bool is_favourite = searches_ended_ == 0 && zone.promise.is_known && context_.Uses(Rule::kTopNOrder);
    Contenders found = RunUnlocked(lock, [&] {
      Contenders contenders = SearchRowGroup(zone.task, is_favourite, top_n_, boundary_, matcher);
      if (contenders.rows.empty()) {
        contenders.reader.reset();  // Here, so that its memory is not freed under the lock.
      }
      return contenders;
    });
    ++searches_ended_;
    if (found.rows.empty()) {
      return {.kind = Assignment::Kind::kAskAgain};
    }
    if (!boundary_.is_running() || waiting_rows_ + found.rows.size() > kMostWaitingRows) {
      return Fetch(lock, std::move(found), matcher);
    }
    if (waiting_.size() >= kMostKeptReaders) {
      found.reader.reset();
    }
    waiting_rows_ += found.rows.size();
    waiting_.push_back(std::move(found));
    return {.kind = Assignment::Kind::kAskAgain};
  }

  Assignment Fetch(std::unique_lock<std::mutex>& lock, Contenders contenders, RowMatcher& matcher) {
    const uint64_t batch = batches_started_++;
    lock.unlock();
    DropOutrun(contenders, top_n_, boundary_.Current().get(), matcher);
    return {.kind = Assignment::Kind::kRows,
            .file = contenders.task.file->index(),
            .batch = batch,
            .cursor = std::make_unique<RowGroupCursor>(std::move(contenders.reader), std::move(contenders.rows))};
  }

  ScanContext& context_;
  TopN top_n_;
  SharedBoundary boundary_;

  size_t next_file_ = 0;
  std::deque<KeyZone> zones_;
  std::deque<size_t> host_files_;

  bool is_planned_ = false;
  std::deque<const KeyZone*> to_search_;
  size_t searches_ended_ = 0;

  std::deque<Contenders> waiting_;
  size_t waiting_rows_ = 0;
  uint64_t batches_started_ = 0;
};

}  // namespace

std::unique_ptr<Schedule> MakeTopNSchedule(ScanContext& context, const TopN& top_n) {
  return std::make_unique<TopNSchedule>(context, top_n);
}

}  // namespace winnow
