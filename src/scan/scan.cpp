#include "scan/scan.hpp"

#include <optional>
#include <utility>

namespace winnow {

Scan::Scan(ScanRequest request, const ScanEnvironment& environment) : context_(std::move(request), environment) {
  const auto& top_n = context_.request().top_n;
  const bool can_skip = context_.Uses(Rule::kTopNCounted) || context_.Uses(Rule::kTopNBoundary);
  schedule_ = top_n && can_skip ? MakeTopNSchedule(context_, *top_n) : MakeFileOrderSchedule(context_);
}

Scan::Step Scan::Worker::Next(RowSink& sink) {
  if (cursor_) {
    return Deliver(sink);
  }
  Crew& crew = scan_.context_.crew();
  std::optional<Crew::MayNeedHelp> until_first_batch(std::in_place, crew);
  Assignment next = scan_.schedule_->Next(matcher_, batch_);
  switch (next.kind) {
    case Assignment::Kind::kRows:
      batch_ = next.batch;
      cursor_ = std::move(next.cursor);
      return Deliver(sink);
    case Assignment::Kind::kHostFile:
      batch_ = next.batch;
      return {.kind = Step::Kind::kHostFile, .file = next.file};
    case Assignment::Kind::kHelp:
    case Assignment::Kind::kDone:
      until_first_batch.reset();
      crew.Help();
      break;
    case Assignment::Kind::kAskAgain:
      break;
  }
  return {.kind = next.kind == Assignment::Kind::kDone ? Step::Kind::kDone : Step::Kind::kRows};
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
