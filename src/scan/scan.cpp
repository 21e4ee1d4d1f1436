#include "scan/scan.hpp"

#include <utility>

namespace winnow {

Scan::Scan(ScanRequest request, const ScanEnvironment& environment) : context_(std::move(request), environment) {
  const auto& top_n = context_.request().top_n;
  const bool can_skip = context_.Uses(Rule::kTopNCounted) || context_.Uses(Rule::kTopNBoundary);
  schedule_ = top_n && can_skip ? MakeTopNSchedule(context_, *top_n) : MakeFileOrderSchedule(context_);
}

Scan::Step Scan::Worker::Next(RowSink& sink) {
  const Step step = cursor_ ? Deliver(sink) : StartNext(sink);
  if (step.kind == Step::Kind::kDone) {
    scan_.context_.crew().Help();
  }
  return step;
}

Scan::Step Scan::Worker::StartNext(RowSink& sink) {
  const Crew::MayNeedHelp until_first_batch(scan_.context_.crew());
  Assignment next = scan_.schedule_->Next(matcher_, batch_);
  if (next.kind == Assignment::Kind::kDone) {
    return {};
  }
  if (next.kind == Assignment::Kind::kAskAgain) {
    return {.kind = Step::Kind::kRows};
  }
  batch_ = next.batch;
  if (next.kind == Assignment::Kind::kHostFile) {
    return {.kind = Step::Kind::kHostFile, .file = next.file};
  }
  cursor_ = std::move(next.cursor);
  return Deliver(sink);
}

Scan::Step Scan::Worker::Deliver(RowSink& sink) {
  const RowGroupTask& task = cursor_->task();
  const size_t file = task.file->index();
  const size_t rows = NamingFile(task.file->path(), [&] { return cursor_->Next(matcher_, sink); });
  scan_.context_.counters.rows_out += rows;
  if (!scan_.schedule_->WantsMore(batch_, rows) || cursor_->is_done()) {
    task.file->Finish(task.row_group);
    cursor_.reset();
  }
  return {.kind = Step::Kind::kRows, .rows = rows, .file = file};
}

}  // namespace winnow
