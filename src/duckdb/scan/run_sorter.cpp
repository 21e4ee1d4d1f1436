#include "duckdb/scan/run_sorter.hpp"

#include <algorithm>
#include <numeric>

namespace winnow::host {

RunSorter::RunSorter(db::ExecutionContext& context, const ScanSetup& setup, const TopN& top_n)
    : context_(context), projection_(setup.projection().size()) {
  const std::vector<size_t>& output = setup.request().output;
  db::vector<db::LogicalType> types;
  for (const size_t column : output) {
    types.push_back(setup.columns().type(column));
  }
  input_.Initialize(db::BufferAllocator::Get(context.client), types);
  std::iota(projection_.begin(), projection_.end(), 0);
  for (size_t key = 0; key < top_n.order.size(); ++key) {
    const size_t position = std::ranges::find(output, top_n.columns[key]) - output.begin();
    orders_.push_back(OrderBy(db::make_uniq<db::BoundReferenceExpression>(types[position], position),
                              top_n.order[key].descending, top_n.order[key].nulls_first));
  }
}

db::DataChunk& RunSorter::NewInput() {
  input_.Reset();
  return input_;
}

void RunSorter::Take(Arrangement arrangement, db::DataChunk& out) {
  if (arrangement != Arrangement::kSortRun) {
    out.ReferenceColumns(input_, projection_);
    if (arrangement == Arrangement::kReverse) {
      db::SelectionVector reversed(out.size());
      std::iota(std::reverse_iterator(reversed.data() + out.size()), std::reverse_iterator(reversed.data()), 0);
      out.Slice(reversed, out.size());
    }
    return;
  }
  if (!sort_) {
    sort_ = std::make_unique<db::Sort>(context_.client, orders_, input_.GetTypes(), projection_);
  }
  if (!sink_) {
    sink_ = sort_->GetGlobalSinkState(context_.client);
    local_sink_ = sort_->GetLocalSinkState(context_);
  }
  db::OperatorSinkInput input{.global_state = *sink_, .local_state = *local_sink_, .interrupt_state = interrupt_};
  sort_->Sink(context_, input_, input);
}

void RunSorter::EndRun() {
  if (!sink_) {
    return;
  }
  db::OperatorSinkCombineInput combine{
      .global_state = *sink_, .local_state = *local_sink_, .interrupt_state = interrupt_};
  sort_->Combine(context_, combine);
  local_sink_.reset();
  db::OperatorSinkFinalizeInput finalize{.global_state = *sink_, .interrupt_state = interrupt_};
  sort_->Finalize(context_.client, finalize);
  source_ = sort_->GetGlobalSourceState(context_.client, *sink_);
  local_source_ = sort_->GetLocalSourceState(context_, *source_);
}

void RunSorter::Drain(db::DataChunk& out) {
  db::OperatorSourceInput input{.global_state = *source_, .local_state = *local_source_, .interrupt_state = interrupt_};
  // Rows point into the sort's memory, so it stays until a call has given none.
  if (sort_->GetData(context_, out, input) == db::SourceResultType::FINISHED && out.size() == 0) {
    local_source_.reset();
    source_.reset();
    sink_.reset();
  }
}

}  // namespace winnow::host
