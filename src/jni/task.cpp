#include "jni/task.hpp"

#include <algorithm>
#include <utility>

namespace winnow::jni {

Task::Task(MessageReader& in, JavaObject host)
    : part_(in, std::move(host)),
      shown_columns_(part_.request().output.size() - (part_.groups() == nullptr ? 0 : part_.groups()->keys().size())),
      output_(part_.request().columns, std::span(part_.request().output).first(shown_columns_)),
      system_rows_(part_.ReadSystemTable()) {
  if (part_.files() != nullptr) {
    worker_.emplace(scan_.emplace(part_.request(), part_.environment()));
  }
}

ColumnWriter* Task::Writer(size_t position) {
  return position < shown_columns_ ? output_.Writer(position) : &part_.groups()->keys()[position - shown_columns_];
}

ColumnWriter* Task::Weights() {
  has_weights_ = true;
  return &weights_;
}

Scan::Step Task::Next() {
  if (!worker_) {
    return NextOfSystemTable();
  }
  has_weights_ = false;
  const Scan::Step step = worker_->Next(*this);
  if (step.kind == Scan::Step::Kind::kRows && step.rows > 0) {
    output_.WriteConstants(*part_.files(), step.file, step.rows);
    if (TaskGroupLimit* groups = part_.groups()) {
      groups->Offer(step.rows);
    }
  }
  return step;
}

Scan::Step Task::NextOfSystemTable() {
  const ScanRequest& request = part_.request();
  const size_t count = std::min(kBatchRows, system_rows_.size() - next_system_row_);
  if (count == 0) {
    return {};
  }
  for (size_t position = 0; position < request.output.size(); ++position) {
    const size_t column = request.output[position];
    system_rows_.Write(column, request.columns[column].type, next_system_row_, count, *output_.Writer(position));
  }
  next_system_row_ += count;
  return {.kind = Scan::Step::Kind::kRows, .rows = count};
}

}  // namespace winnow::jni
