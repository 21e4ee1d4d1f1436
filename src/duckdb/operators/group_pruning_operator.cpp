#include "duckdb/operators/group_pruning_operator.hpp"

#include <utility>

#include "duckdb/expressions/evaluator.hpp"
#include "duckdb/operators/pass_through.hpp"
#include "duckdb/vectors/vector_writer.hpp"

namespace winnow::host {
namespace {

constexpr const char* kGroupPruningName = "WINNOW_CUTOFF";

class PhysicalGroupPruning final : public PhysicalPassThrough {
 public:
  PhysicalGroupPruning(db::PhysicalPlan& plan, db::PhysicalOperator& child, std::shared_ptr<SharedBoundary> boundary,
                       db::vector<ExpressionPtr> keys, bool keeps_nulls)
      : PhysicalPassThrough(plan, child),
        boundary_(std::move(boundary)),
        keys_(std::move(keys)),
        keeps_nulls_(keeps_nulls) {}

  std::string GetName() const override { return kGroupPruningName; }
  bool ParallelOperator() const override { return true; }

  db::unique_ptr<db::OperatorState> GetOperatorState(db::ExecutionContext& context) const override {
    return db::make_uniq<State>(context.client, keys_);
  }

  db::OperatorResultType Execute(db::ExecutionContext& /*context*/, db::DataChunk& input, db::DataChunk& chunk,
                                 db::GlobalOperatorState& /*shared*/, db::OperatorState& own) const override {
    chunk.Reference(input);
    auto& state = own.Cast<State>();
    if (const auto boundary = boundary_->Current(); boundary && input.size() > 0) {
      const db::DataChunk& keys = state.keys.Of(input);
      const auto read = [&](size_t key, RowSet rows, ColumnBatch& out) { CopyRows(keys.data[key], rows, out); };
      db::SelectionVector kept(PositionBatch().size());
      const size_t count = boundary->filter.Select(RowSet::Run(0, input.size()), keys_.size(), /*or_equal=*/true, read,
                                                   state.scratch, kept.data());
      // NULLs that sort first void the boundary: the scan has then skipped nothing, and no group may be dropped.
      if (!keeps_nulls_ || !db::VectorOperations::HasNull(keys.data[0])) {
        chunk.Slice(kept, count);
      }
    }
    return db::OperatorResultType::NEED_MORE_INPUT;
  }

 private:
  struct State final : db::OperatorState {
    State(db::ClientContext& context, const db::vector<ExpressionPtr>& expressions) : keys(context, expressions) {}
    Evaluator keys;
    ColumnBatch scratch;
  };

  std::shared_ptr<SharedBoundary> boundary_;
  db::vector<ExpressionPtr> keys_;
  bool keeps_nulls_;
};

}  // namespace

void InsertGroupPruning(db::unique_ptr<db::LogicalOperator>& plan, FeedbackPoint& point) {
  PassThrough::Insert(plan, kGroupPruningName, std::move(point.keys_of_groups),
                      [boundary = point.boundary, keeps_nulls = point.keeps_null_groups](
                          auto& planner, auto& child, auto keys) -> db::PhysicalOperator& {
                        return planner.template Make<PhysicalGroupPruning>(child, boundary, std::move(keys),
                                                                           keeps_nulls);
                      });
}

}  // namespace winnow::host
