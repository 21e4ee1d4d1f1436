#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <ranges>

#include "scan/aggregate/synthetic_rows.hpp"
#include "scan/prefetch/fetch_plan.hpp"
#include "scan/read/row_group_cursor.hpp"
#include "scan/schedule/schedule.hpp"
#include "scan/skip/file_opener.hpp"

namespace winnow {
namespace {

/// After judging this many files without finding rows, a thread returns to the host, which can then check for an
/// interrupt.
constexpr size_t kFilesPerTurn = 64;
/// How many row groups an unordered LIMIT puts off while it looks for one that matches in full. Looking further might
/// find one, whose rows need no test. But it reads more footers before the first row is delivered, and each row group
/// that waits keeps its file's footer in memory.
constexpr size_t kMaxPutOff = 1024;

uint64_t PlaceInTable(size_t file, size_t row_group) { return file * parquet::Footer::kMaxRowGroups + row_group; }

PrunedFile OpenAndFetch(ScanContext& context, size_t file, const SatisfiedFilters& satisfied) {
  PrunedFile pruned = CountOrOpen(context, file, satisfied);
  if (!std::ranges::all_of(pruned.tasks, HasSyntheticRows) && !pruned.tasks.front().file->Pin()) {
    pruned = OpenAndPin(context, file, satisfied);
  }
  // A limit may be met before this file's turn, so it is prefetched only if earlier files have failed to meet it.
  if (!pruned.tasks.empty() && (!context.request().limit || context.counters.files_read > 1)) {
    FetchEarly(pruned.tasks.front());
  }
  return pruned;
}

/// Hands out row groups in the table's order, and opens files only as they are needed.
class FileOrderSchedule final : public Schedule {
 public:
  explicit FileOrderSchedule(ScanContext& context)
      : context_(context), opener_(context, OpenAndFetch), limit_(context.request().limit) {
    context.ListAllFiles();
    if (limit_ && !context.Uses(Rule::kLimit)) {
      limit_.reset();
    }
    full_match_first_ = limit_ && limit_->any_order && context.Uses(Rule::kLimitFullMatchFirst);
  }

  Assignment Next(RowMatcher& matcher, uint64_t last_batch) override {
    std::unique_lock lock(mutex_);
    for (size_t opened = 0; !has_failed_;) {
      // A row group that lies before this thread's last is left to the thread that opened its file.
      if (const auto next = ready_.lower_bound(full_match_first_ ? 0 : last_batch); next != ready_.end()) {
        return Start(lock, ready_.extract(next), matcher);
      }
      const bool has_files = next_file_ < context_.table.file_count();
      if (!put_off_.empty() && (put_off_.size() >= kMaxPutOff || (!has_files && running_jobs_ == 0))) {
        return Start(lock, put_off_.extract(put_off_.begin()), matcher);
      }
      if (!has_files && running_jobs_ == 0) {
        break;
      }
      if (!has_files) {
        job_ended_.wait(lock);
      } else if (opened++ == kFilesPerTurn) {
        return {.kind = Assignment::Kind::kAskAgain};
      } else if (auto whole = Open(lock, next_file_++, matcher)) {
        return std::move(*whole);
      }
    }
    return {};
  }

  bool WantsMore(uint64_t batch, size_t rows) override {
    if (!limit_) {
      return true;
    }
    const std::scoped_lock lock(mutex_);
    if (!needed_before_ && rows > 0) {
      delivered_ += rows;
      furthest_batch_ = std::max(furthest_batch_, batch);
      if (delivered_ >= limit_->count) {
        // Enough rows lie at or before the furthest batch, so only earlier batches can still displace them.
        needed_before_ = limit_->any_order ? 0 : furthest_batch_;
        while (next_file_ < context_.table.file_count()) {
          context_.SkipFile(next_file_++, Rule::kLimit);
        }
        DropUnneeded();
      }
    }
    return !needed_before_ || batch < *needed_before_;
  }

 private:
  using Queue = std::map<uint64_t, RowGroupTask>;

  uint64_t BatchAt(uint64_t place) { return full_match_first_ ? batches_started_++ : place; }

  /// Queues the file's row groups. Returns an assignment instead if the file is left to the host, or only its row count
  /// is needed.
  std::optional<Assignment> Open(std::unique_lock<std::mutex>& lock, size_t file, RowMatcher& matcher) {
    PrunedFile pruned = RunUnlocked(lock, [&] { return opener_.Prune(file, matcher); });
    for (RowGroupTask& task : pruned.tasks) {
      Queue& queue = full_match_first_ && !context_.IsFullMatch(task.satisfied) ? put_off_ : ready_;
      const uint64_t place = PlaceInTable(file, task.row_group);
      queue.emplace(place, std::move(task));
    }
    DropUnneeded();
    if (!pruned.is_left_to_host && pruned.counted_rows == 0) {
      return std::nullopt;
    }
    return Assignment{.kind = pruned.is_left_to_host ? Assignment::Kind::kHostFile : Assignment::Kind::kCountedFile,
                      .file = file,
                      .counted_rows = pruned.counted_rows,
                      .batch = BatchAt(PlaceInTable(file, 0))};
  }

  void DropUnneeded() {
    const auto drop = [&](Queue& queue, Rule rule) {
      const auto first = needed_before_ ? queue.lower_bound(*needed_before_) : queue.end();
      std::for_each(first, queue.end(), [&](const auto& entry) { entry.second.Skip(rule); });
      queue.erase(first, queue.end());
    };
    drop(ready_, Rule::kLimit);
    drop(put_off_, Rule::kLimitFullMatchFirst);
  }

  Assignment Start(std::unique_lock<std::mutex>& lock, Queue::node_type next, RowMatcher& matcher) {
    const uint64_t batch = BatchAt(next.key());
    if (context_.read_ahead() != nullptr) {
      // A limit may be met at any time, so under one the prefetching grows only with the row groups already started.
      const size_t count = std::min(limit_ ? row_groups_started_++ / 2 : ready_.size(), ReadAhead::kMaxAhead);
      std::ranges::for_each(ready_ | std::views::take(count) | std::views::values, FetchEarly);
    }
    lock.unlock();
    const std::shared_ptr<ScanFile> file = next.mapped().file;
    return NamingFile(file->path(), [&]() -> Assignment {
      if (auto synthetic_rows = TrySyntheticRows(next.mapped())) {
        return {.kind = Assignment::Kind::kRows, .batch = batch, .cursor = std::move(synthetic_rows)};
      }
      auto reader = std::make_unique<RowGroupReader>(std::move(next.mapped()));
      std::vector<Span> spans = PrunePages(*reader);
      if (spans.empty()) {
        return {.kind = Assignment::Kind::kAskAgain};
      }
      matcher.Prepare(*reader);
      const uint64_t max_rows = limit_ ? limit_->count : std::numeric_limits<uint64_t>::max();
      return {.kind = Assignment::Kind::kRows,
              .batch = batch,
              .cursor = std::make_unique<RowGroupCursor>(std::move(reader), std::move(spans), max_rows)};
    });
  }

  ScanContext& context_;
  FileOpener opener_;
  std::optional<Limit> limit_;
  bool full_match_first_ = false;

  size_t next_file_ = 0;
  Queue ready_;
  Queue put_off_;
  uint64_t batches_started_ = 0;
  size_t row_groups_started_ = 0;

  uint64_t delivered_ = 0;
  uint64_t furthest_batch_ = 0;
  /// Once the limit is met, only the batches before this one are still needed.
  std::optional<uint64_t> needed_before_;
};

}  // namespace

std::unique_ptr<Schedule> MakeFileOrderSchedule(ScanContext& context) {
  return std::make_unique<FileOrderSchedule>(context);
}

}  // namespace winnow
