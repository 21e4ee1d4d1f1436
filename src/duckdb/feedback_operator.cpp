#include "duckdb/feedback_operator.hpp"

#include <algorithm>
#include <utility>

#include "duckdb/vector_writer.hpp"
#include "scan/key_collector.hpp"

namespace winnow::host {
namespace {

constexpr const char* kName = "WINNOW_FEEDBACK";

/// Evaluates some expressions on one chunk after another.
class Columns {
 public:
  Columns(db::ClientContext& context, const db::vector<ExpressionPtr>& expressions) : executor_(context, expressions) {
    db::vector<db::LogicalType> types;
    for (const ExpressionPtr& expression : expressions) {
      types.push_back(expression->GetReturnType());
    }
    values_.Initialize(db::BufferAllocator::Get(context), types);
  }

  db::DataChunk& Of(db::DataChunk& input) {
    values_.Reset();
    executor_.Execute(input, values_);
    return values_;
  }

 private:
  db::ExpressionExecutor executor_;
  db::DataChunk values_;
};

class Watcher final : public db::OperatorState {
 public:
  Watcher(db::ClientContext& context, SharedBoundary& boundary, const db::vector<ExpressionPtr>& keys,
          const db::vector<ExpressionPtr>& groups)
      : boundary_(boundary), collector_(boundary), keys_(context, keys) {
    if (!groups.empty()) {
      groups_.emplace(context, groups);
    }
  }

  /// A boundary that has stood still for long, as one does that never has its N groups, gets only a sample of the rows.
  void Watch(db::DataChunk& input) {
    constexpr size_t kRowsPerStep = 128 * kBatchRows;
    constexpr size_t kRarestSample = 32;
    const size_t stride = std::min(kRarestSample, 1 + fruitless_rows_ / kRowsPerStep);
    const bool is_fruitful = input.size() > 0 && ++chunks_ % stride == 0 && Offer(input);
    fruitless_rows_ = is_fruitful ? 0 : fruitless_rows_ + input.size();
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
  KeyCollector collector_;
  Columns keys_;
  std::optional<Columns> groups_;
  db::Vector hashes_{db::LogicalType::HASH};
  size_t chunks_ = 0;
  size_t fruitless_rows_ = 0;
};

class PhysicalFeedback final : public db::PhysicalOperator {
 public:
  /// `expressions` are the keys, and then the groups.
  PhysicalFeedback(db::PhysicalPlan& plan, db::PhysicalOperator& child, std::shared_ptr<SharedBoundary> boundary,
                   db::vector<ExpressionPtr> expressions)
      : PhysicalOperator(plan, db::PhysicalOperatorType::EXTENSION, child.types, child.estimated_cardinality),
        boundary_(std::move(boundary)) {
    children.push_back(child);
    for (ExpressionPtr& expression : expressions) {
      (keys_.size() < boundary_->order().size() ? keys_ : groups_).push_back(std::move(expression));
    }
  }

  std::string GetName() const override { return kName; }
  bool ParallelOperator() const override { return true; }
  /// Or else the joins and filters below would hold their few rows back until they had a full chunk.
  db::PipelineSourceConsumption GetSourceConsumption() const override {
    return db::PipelineSourceConsumption::MAY_STOP_EARLY;
  }

  db::unique_ptr<db::OperatorState> GetOperatorState(db::ExecutionContext& context) const override {
    return db::make_uniq<Watcher>(context.client, *boundary_, keys_, groups_);
  }

  db::OperatorResultType Execute(db::ExecutionContext& /*context*/, db::DataChunk& input, db::DataChunk& chunk,
                                 db::GlobalOperatorState& /*shared*/, db::OperatorState& state) const override {
    state.Cast<Watcher>().Watch(input);
    chunk.Reference(input);
    return db::OperatorResultType::NEED_MORE_INPUT;
  }

 private:
  std::shared_ptr<SharedBoundary> boundary_;
  db::vector<ExpressionPtr> keys_;
  db::vector<ExpressionPtr> groups_;
};

class LogicalFeedback final : public db::LogicalExtensionOperator {
 public:
  explicit LogicalFeedback(FeedbackPoint& point)
      : LogicalExtensionOperator(std::move(point.keys)), boundary_(point.boundary) {
    std::ranges::move(point.groups, std::back_inserter(expressions));
  }

  std::string GetName() const override { return kName; }
  bool SupportSerialization() const override { return false; }
  db::vector<db::ColumnBinding> GetColumnBindings() override { return children[0]->GetColumnBindings(); }

  db::PhysicalOperator& CreatePlan(db::ClientContext& /*context*/, db::PhysicalPlanGenerator& planner) override {
    return planner.Make<PhysicalFeedback>(planner.CreatePlan(*children[0]), boundary_, std::move(expressions));
  }

 protected:
  void ResolveTypes() override { types = children[0]->types; }

 private:
  std::shared_ptr<SharedBoundary> boundary_;
};

}  // namespace

void InsertFeedback(db::unique_ptr<db::LogicalOperator>& plan, FeedbackPoint& point) {
  auto feedback = db::make_uniq<LogicalFeedback>(point);
  if (plan->has_estimated_cardinality) {
    feedback->SetEstimatedCardinality(plan->estimated_cardinality);
  }
  feedback->children.push_back(std::move(plan));
  plan = std::move(feedback);
}

}  // namespace winnow::host
