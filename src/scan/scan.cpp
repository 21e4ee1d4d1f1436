#include "scan/scan.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "scan/aggregate/synthetic_rows.hpp"

namespace winnow {
namespace {

std::unique_ptr<Schedule> MakeSchedule(ScanContext& context) {
  const ScanRequest& request = context.request();
  if (request.top_n && request.top_n->is_sorted) {
    return MakeSortedSchedule(context, *request.top_n);
  }
  if (request.top_n && (context.Uses(Rule::kTopNCounted) || context.Uses(Rule::kTopNBoundary))) {
    return MakeTopNSchedule(context, *request.top_n);
  }
  return request.feedback.empty() ? MakeFileOrderSchedule(context) : MakeFeedbackSchedule(context);
}

}  // namespace

Scan::Scan(ScanRequest request, const ScanEnvironment& environment)
    : context_(std::move(request), environment), schedule_(MakeSchedule(context_)) {}

Scan::Step Scan::Worker::Next(RowSink& sink) {
  if (cursor_) {
    return Deliver(sink);
  }
  WorkSharing& work_sharing = scan_.context_.work_sharing();
  std::optional<WorkSharing::MayNeedHelp> until_first_batch(std::in_place, work_sharing);
  Assignment next = scan_.schedule_->Next(matcher_, batch_);
  switch (next.kind) {
    case Assignment::Kind::kRows:
      batch_ = next.batch;
      cursor_ = std::move(next.cursor);
      arrangement_ = next.arrangement;
      return Deliver(sink);
    case Assignment::Kind::kHostFile:
      batch_ = next.batch;
      return {.kind = Step::Kind::kHostFile, .file = next.file};
    case Assignment::Kind::kCountedFile:
      batch_ = next.batch;
      ++scan_.context_.counters.rows_out;
      WriteWeights({&next.counted_rows, 1}, sink);
      return {.kind = Step::Kind::kRows, .rows = 1, .file = next.file};
    case Assignment::Kind::kEndOfRun:
      return {.kind = Step::Kind::kEndOfRun};
    case Assignment::Kind::kHelp:
    case Assignment::Kind::kDone:
      until_first_batch.reset();
      work_sharing.Help();
      break;
    case Assignment::Kind::kAskAgain:
      batch_ = std::max(batch_, next.batch);  // A run may go on after a row group that had no rows.
      break;
  }
  return {.kind = next.kind == Assignment::Kind::kDone ? Step::Kind::kDone : Step::Kind::kRows};
}

Scan::Step Scan::Worker::Deliver(RowSink& sink) {
  const RowGroupTask& task = cursor_->task();
  const size_t file = task.file->index();
  size_t rows = 0;
  try {
    rows = NamingFile(task.file->path(), [&] { return cursor_->Next(matcher_, sink); });
  } catch (...) {
    scan_.schedule_->EndTurn(batch_, nullptr);
    throw;
  }
  scan_.context_.counters.rows_out += rows;
  if (!scan_.schedule_->WantsMore(batch_, rows) || cursor_->is_done()) {
    task.file->Finish(task.row_group);
    cursor_.reset();
  }
  cursor_ = scan_.schedule_->EndTurn(batch_, std::move(cursor_));
  return {.kind = Step::Kind::kRows, .rows = rows, .file = file, .arrangement = arrangement_};
}

}  // namespace winnow
