#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <set>

#include "scan/aggregate/synthetic_rows.hpp"
#include "scan/groups/group_filter.hpp"
#include "scan/schedule/ranked_schedule.hpp"
#include "scan/top_n/best_first_walk.hpp"

namespace winnow {
namespace {

/// Once this many row groups have ended, the boundary is unlikely to rule out the rest, and no thread holds back.
constexpr size_t kRowGroupsOfRamp = 64;

/// After this many turns a second row group may start. A boundary that rules it out has mostly formed by then.
constexpr size_t kTurnsAlone = 4;

bool MayHaveNullKey(const RankedZone* zone) { return zone->bounds[0].may_have_nulls; }

/// Delivers each batch as soon as it is matched, so that it can tighten the boundary before the next is read.
class FeedbackCursor final : public Cursor {
 public:
  FeedbackCursor(const RowGroupTask& task, const Ranking& ranking, std::span<const size_t> key_columns)
      : reader_(task), ranking_(ranking.NarrowToRowGroup(reader_)), walk_(reader_, ranking_, key_columns) {}

  const RowGroupTask& task() const override { return reader_.task(); }
  bool is_done() const override { return walk_.is_done(); }

  size_t Next(RowMatcher& matcher, RowSink& sink) override {
    if (std::exchange(prepared_, &matcher) != &matcher) {
      matcher.Prepare(reader_);
    }
    if (ranking_.has_groups() && !group_filter_) {
      group_filter_ = std::make_unique<GroupFilter>(reader_.context(), ranking_);
    }
    RowSet rows;
    for (size_t batches = 0; rows.empty() && !is_done() && batches < kRowsPerTurn / kBatchRows; ++batches) {
      rows = walk_.Next(matcher);
      rows = group_filter_ && !rows.empty() ? group_filter_->Select(reader_, matcher, rows, walk_.bounds()) : rows;
    }
    ranking_.ReportSpared();
    if (!rows.empty()) {
      if (!std::exchange(has_delivered_, true)) {
        reader_.LoadOutputPages(rows);
      }
      matcher.ReadOutput(reader_, rows, sink);
    }
    return rows.size();
  }

 private:
  RowGroupReader reader_;
  Ranking ranking_;
  BestFirstWalk walk_;
  std::unique_ptr<GroupFilter> group_filter_;
  const RowMatcher* prepared_ = nullptr;
  bool has_delivered_ = false;
};

/// Streams row groups best first, until the boundaries that the host tightens have passed all that are left.
///
/// The first row group often rules out all the others, so the scan starts with one or two, and reads one more at a time
/// for each that has ended. The host may pause a thread for any length of time, so no thread may wait for one that is
/// with the host. Cursors are therefore parked here between their batches, and a thread that may not start a row group
/// takes up a parked one.
class FeedbackSchedule final : public RankedSchedule {
 public:
  explicit FeedbackSchedule(ScanContext& context)
      : RankedSchedule(context), ranking_(context, context.request().feedback) {
    // A key that is computed from more than numbers may cost more than the join that would have dropped its row.
    const std::vector<ScanColumn>& columns = context.request().columns;
    const auto is_number = [&](size_t input) {
      return columns[input].type.is_ordered() && StorageOf(columns[input].type) != Storage::kString;
    };
    const auto is_cheap = [&](size_t key) { return std::ranges::all_of(columns[key].inputs, is_number); };
    if (!ranking_.has_groups()) {
      row_keys_ = {ranking_.columns().begin(), std::ranges::find_if_not(ranking_.columns(), is_cheap)};
    }
    ListFirstFiles(ranking_);
  }

  std::unique_ptr<Cursor> EndTurn(uint64_t batch, std::unique_ptr<Cursor> unfinished) override {
    if (is_past_ramp_) {
      return unfinished;
    }
    const std::scoped_lock lock(mutex_);
    --in_turn_;
    if (++turns_ended_ == kTurnsAlone) {
      first_width_ = 2;
    }
    if (unfinished) {
      parked_.emplace(batch, std::move(unfinished));
    }
    job_ended_.notify_all();
    return nullptr;
  }

 private:
  const Ranking& ranking() const override { return ranking_; }

  void Plan() override {
    const auto may_have_nulls = [](const RankedZone& zone) { return MayHaveNullKey(&zone); };
    relies_on_no_nulls_ = context_.request().feedback[0].needs_no_nulls;
    if (relies_on_no_nulls_ && (!found_.host_files.empty() || std::ranges::any_of(found_.zones, may_have_nulls))) {
      relies_on_no_nulls_ = false;
      ranking_.IgnoreBoundaries();
    }
    to_visit_ = OrderForVisit(found_.All(), ranking_);
    // Where the keys are in no order, the first row group seldom settles much, and a second thread needn't wait for it.
    const SortOrder& order = ranking_.order();
    const bool is_clustered =
        to_visit_.empty() || order.Better(order.Worst(ranking_.Part(to_visit_.front()->bounds, 0)),
                                          order.LikelyBestKey(ranking_.Part(to_visit_.back()->bounds, 0)));
    first_width_ = is_clustered ? 1 : 2;
  }

  Assignment NextOfPlan(std::unique_lock<std::mutex>& lock, RowMatcher& matcher, uint64_t last_batch) override {
    if (auto own = parked_.extract(last_batch)) {
      return StartTurn(last_batch, std::move(own.mapped()));
    }
    End(last_batch);
    const auto may_start = [&] {
      return open_batches_.size() < first_width_ + batches_ended_ || is_past_ramp_ || to_visit_.empty();
    };
    if (!may_start() && !std::exchange(has_sent_help_, true)) {
      return {.kind = Assignment::Kind::kHelp};
    }
    job_ended_.wait(lock, [&] { return may_start() || !parked_.empty() || in_turn_ + running_jobs_ == 0; });
    if (!may_start() && !parked_.empty()) {
      return TakeUpParked();
    }
    // A file that is being opened has row groups to come, and the first of them may rule out all the others.
    job_ended_.wait(lock, [&] { return running_jobs_ == 0 || (batches_ended_ > 0 && HasCandidate(to_visit_)); });
    if (has_failed_) {
      return {};
    }
    if (!may_start() && (in_turn_ + running_jobs_ > 0 || !parked_.empty())) {
      return {.kind = Assignment::Kind::kAskAgain};  // Another thread that waited for the same file was first.
    }
    if (!HasCandidate(to_visit_)) {
      // A thread that was sent to a file of the host's in between has not come back for its cursor.
      return parked_.empty() ? Assignment() : TakeUpParked();
    }
    // As in `BestFirstWalk`, the table's order is fastest while nothing is dropped. Under a descending key, the table's
    // first row groups are at the back of the queue.
    if (ranking_.is_paused() && ranking_.order()[0].descending && to_visit_.back()->is_row_group()) {
      to_visit_.push_front(to_visit_.back());
      to_visit_.pop_back();
    }
    if (!to_visit_.front()->is_row_group()) {
      OpenFirst(lock, to_visit_, matcher);
      return {.kind = Assignment::Kind::kAskAgain};
    }
    const RankedZone& zone = *PopFront(to_visit_);
    const RowGroupTask& task = zone.task;
    FetchFirst(to_visit_, CountToFetchEarly(batches_ended_));
    const uint64_t batch = *open_batches_.insert(NewBatch()).first;
    if (!Pin(lock, zone, to_visit_)) {
      End(batch);
      if (relies_on_no_nulls_ && (!found_.host_files.empty() || std::ranges::any_of(to_visit_, MayHaveNullKey))) {
        has_failed_ = true;
        throw FileChanged(task.file->path());
      }
      return {.kind = Assignment::Kind::kAskAgain};
    }
    const auto open = [&] { return NamingFile(task.file->path(), [&] { return Open(task); }); };
    if (auto cursor = RunUnlocked(lock, open); !cursor->is_done()) {
      return StartTurn(batch, std::move(cursor));
    }
    End(batch);
    return {.kind = Assignment::Kind::kAskAgain};
  }

  Assignment StartTurn(uint64_t batch, std::unique_ptr<Cursor> cursor) {
    ++in_turn_;
    return {.kind = Assignment::Kind::kRows, .batch = batch, .cursor = std::move(cursor)};
  }

  /// Two threads must never deliver under one batch number, so the cursor gets a new one.
  Assignment TakeUpParked() {
    auto other = parked_.extract(parked_.begin());
    open_batches_.erase(other.key());
    return StartTurn(*open_batches_.insert(NewBatch()).first, std::move(other.mapped()));
  }

  void End(uint64_t batch) {
    batches_ended_ += open_batches_.erase(batch);
    is_past_ramp_ = batches_ended_ >= kRowGroupsOfRamp;
    job_ended_.notify_all();
  }

  std::unique_ptr<Cursor> Open(const RowGroupTask& task) const {
    auto synthetic_rows = TrySyntheticRows(task);
    return synthetic_rows ? std::move(synthetic_rows) : std::make_unique<FeedbackCursor>(task, ranking_, row_keys_);
  }

  Ranking ranking_;
  std::vector<size_t> row_keys_;
  std::deque<const RankedZone*> to_visit_;
  std::set<uint64_t> open_batches_;
  std::map<uint64_t, std::unique_ptr<Cursor>> parked_;  ///< By the batch of the thread that had them last.
  size_t in_turn_ = 0;  ///< How many cursors are being read, until the scan is past its ramp.
  size_t turns_ended_ = 0;
  size_t first_width_ = 1;  ///< How many row groups may be open before any has ended.
  size_t batches_ended_ = 0;
  std::atomic<bool> is_past_ramp_ = false;
  bool has_sent_help_ = false;
  bool relies_on_no_nulls_ = false;
};

}  // namespace

std::unique_ptr<Schedule> MakeFeedbackSchedule(ScanContext& context) {
  return std::make_unique<FeedbackSchedule>(context);
}

}  // namespace winnow
