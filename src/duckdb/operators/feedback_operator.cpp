// The rule `top_n_feedback` lets a scan skip for a top-N that lies above operators which may drop rows.
//
//   SELECT ts, name FROM t JOIN d USING (k) ORDER BY ts DESC LIMIT 10
//
//   Before                       After
//   TOP_N 10 by ts DESC          TOP_N 10 by ts DESC
//     JOIN t.k = d.k               WINNOW_FEEDBACK, keeps the 10th best ts so far
//       SCAN t                       JOIN t.k = d.k
//       SCAN d                         SCAN t, skips what can't beat that boundary
//                                      SCAN d
//
// The scan can't know which of its rows will find a match, so only the rows that have come through the join count.

#include "duckdb/operators/feedback_operator.hpp"

#include <algorithm>
#include <utility>

#include "duckdb/expressions/evaluator.hpp"
#include "duckdb/operators/pass_through.hpp"
#include "duckdb/vectors/vector_writer.hpp"
#include "scan/backoff.hpp"
#include "scan/top_n/key_collector.hpp"

namespace winnow::host {
namespace {

constexpr const char* kTopNFeedbackName = "WINNOW_FEEDBACK";

/// One thread's state, through which it offers its chunks to the shared boundary.
class FeedbackState final : public db::OperatorState {
 public:
  FeedbackState(db::ClientContext& context, SharedBoundary& boundary, const db::vector<ExpressionPtr>& keys,
                const db::vector<ExpressionPtr>& groups, bool is_sampled)
      : boundary_(boundary), is_sampled_(is_sampled), collector_(boundary), keys_(context, keys) {
    if (!groups.empty()) {
      groups_.emplace(context, groups);
    }
  }

  /// Offers a chunk to the boundary, or leaves it out, which only makes the boundary lag. While the boundary stands
  /// still, as one does that never has its N groups, it gets only a sample of the chunks.
  void Watch(db::DataChunk& input) {
    // A try is two full chunks, so that one odd chunk starts no pause.
    constexpr size_t kRowsPerTry = 2 * kBatchRows;
    // A longer pause makes a sampled boundary cheaper to keep, and leaves it further behind.
    constexpr size_t kChunksPerSample = 16;
    if (backoff_.Skips(1) || input.size() == 0) {
      return;
    }
    if (Offer(input)) {
      fruitless_rows_ = 0;
      backoff_.NoteSuccess();
      if (is_sampled_ && input.size() > kBatchRows / 2) {
        backoff_.NoteFailure(kChunksPerSample);
      }
    } else if (fruitless_rows_ += input.size(); fruitless_rows_ >= kRowsPerTry) {
      fruitless_rows_ = 0;
      backoff_.NoteFailure(1);
    }
  }

 private:
  bool Offer(db::DataChunk& input) {
    const db::DataChunk& keys = keys_.Of(input);
    const auto read = [&](size_t key, RowSet rows, ColumnBatch& out) { CopyRows(keys.data[key], rows, out); };
    KeyCollector::GroupReader read_groups;
    if (groups_) {
      read_groups = [&, &groups = *groups_] {
        groups.Of(input).Hash(hashes_);
        hashes_.Flatten();
        return db::FlatVector::GetData<db::hash_t>(hashes_);
      };
    }
    return collector_.Offer(RowSet::Run(0, input.size()), boundary_.Current().get(), read, read_groups);
  }

  SharedBoundary& boundary_;
  bool is_sampled_;
  KeyCollector collector_;
  Evaluator keys_;
  std::optional<Evaluator> groups_;
  db::Vector hashes_{db::LogicalType::HASH};
  /// It counts chunks. A boundary that lags costs reads, so the pauses stay short.
  Backoff backoff_{/*first_multiple=*/1, /*max_multiple=*/32};
  size_t fruitless_rows_ = 0;
};

class PhysicalFeedback final : public PhysicalPassThrough {
 public:
  /// `expressions` are the keys, and then the groups.
  PhysicalFeedback(db::PhysicalPlan& plan, db::PhysicalOperator& child, std::shared_ptr<SharedBoundary> boundary,
                   db::vector<ExpressionPtr> expressions, bool is_sampled)
      : PhysicalPassThrough(plan, child), boundary_(std::move(boundary)), is_sampled_(is_sampled) {
    for (ExpressionPtr& expression : expressions) {
      (keys_.size() < boundary_->order().size() ? keys_ : groups_).push_back(std::move(expression));
    }
  }

  std::string GetName() const override { return kTopNFeedbackName; }
  bool ParallelOperator() const override { return true; }
  /// Without `MAY_STOP_EARLY`, the joins and filters below would hold their few rows back until they had a full chunk.
  db::PipelineSourceConsumption GetSourceConsumption() const override {
    return is_sampled_ ? db::PipelineSourceConsumption::ALL_INPUT : db::PipelineSourceConsumption::MAY_STOP_EARLY;
  }

  db::unique_ptr<db::OperatorState> GetOperatorState(db::ExecutionContext& context) const override {
    return db::make_uniq<FeedbackState>(context.client, *boundary_, keys_, groups_, is_sampled_);
  }

  db::OperatorResultType Execute(db::ExecutionContext& /*context*/, db::DataChunk& input, db::DataChunk& chunk,
                                 db::GlobalOperatorState& /*shared*/, db::OperatorState& state) const override {
    state.Cast<FeedbackState>().Watch(input);
    chunk.Reference(input);
    return db::OperatorResultType::NEED_MORE_INPUT;
  }

 private:
  std::shared_ptr<SharedBoundary> boundary_;
  bool is_sampled_;
  db::vector<ExpressionPtr> keys_;
  db::vector<ExpressionPtr> groups_;
};

}  // namespace

void InsertFeedback(db::unique_ptr<db::LogicalOperator>& plan, FeedbackPoint& point) {
  std::ranges::move(point.groups, std::back_inserter(point.keys));
  PassThrough::Insert(plan, kTopNFeedbackName, std::move(point.keys),
                      [boundary = point.boundary, is_sampled = point.is_sampled](
                          auto& planner, auto& child, auto expressions) -> db::PhysicalOperator& {
                        return planner.template Make<PhysicalFeedback>(child, boundary, std::move(expressions),
                                                                       is_sampled);
                      });
}

}  // namespace winnow::host
