#include "duckdb/expressions/row_executor.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "duckdb/vectors/chunk_sink.hpp"

namespace winnow::host {
namespace {

class RowExecutor final : public HostExpression {
 public:
  RowExecutor(db::ClientContext& context, ScanExpression expression, FileTable& table)
      : expression_(std::move(expression)),
        executor_(context, *expression_.expression),
        sink_(table, expression_.columns),
        passing_(STANDARD_VECTOR_SIZE) {
    db::vector<db::LogicalType> types;
    for (const size_t column : expression_.columns) {
      types.push_back(table.types()[column]);
    }
    input_.Initialize(db::BufferAllocator::Get(context), types);
    result_.Initialize(db::BufferAllocator::Get(context), {expression_.expression->GetReturnType()});
  }

  RowSink& NewInput() override {
    input_.Reset();
    sink_.Attach(input_);
    return sink_;
  }

  size_t Select(size_t file, size_t count, uint32_t* out) override {
    sink_.Finish(file, count);
    const size_t kept = executor_.SelectExpression(input_, passing_);
    if (kept == count) {
      std::iota(out, out + count, 0);  // DuckDB may then leave the selection unwritten.
      return kept;
    }
    std::copy_n(passing_.data(), kept, out);
    if (!std::is_sorted(out, out + kept)) {
      std::sort(out, out + kept);  // An OR lists the rows of one branch after another's.
    }
    return kept;
  }

  void Evaluate(size_t file, size_t count, ColumnWriter& out) override {
    sink_.Finish(file, count);
    result_.Reset();
    executor_.ExecuteExpression(input_, result_.data[0]);
    CopyRows(result_.data[0], RowSet::Run(0, count), out);
  }

 private:
  ScanExpression expression_;
  db::ExpressionExecutor executor_;
  db::DataChunk input_;
  db::DataChunk result_;
  ChunkSink sink_;
  db::SelectionVector passing_;
};

}  // namespace

std::unique_ptr<HostExpression> MakeRowExecutor(db::ClientContext& context, ScanExpression expression,
                                                FileTable& table) {
  return std::make_unique<RowExecutor>(context, std::move(expression), table);
}

}  // namespace winnow::host
