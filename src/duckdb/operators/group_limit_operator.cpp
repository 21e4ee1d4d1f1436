// The operators that keep a boundary for each group. Below a window, WINNOW_GROUP_LIMIT holds back the best rows of
// each group and drops the rest. Under the rule `group_boundary` the scan shares the boundaries, and skips by them.
//
//   SELECT id FROM t QUALIFY rank() OVER (PARTITION BY k ORDER BY ts DESC) <= 3
//
//   Before                   After
//   FILTER rank <= 3         FILTER rank <= 3
//     WINDOW rank()            WINDOW rank()
//       SCAN t                   WINNOW_GROUP_LIMIT, best 3 by ts DESC for each k, with ties
//                                  SCAN t, skips what can't beat the boundary of any group that it may hold
//
// An aggregate keeps its best rows by itself, so WINNOW_GROUP_FEEDBACK passes all rows on and only feeds the scan.
//
//   SELECT k, arg_max(v, ts) FROM t GROUP BY k
//
//   Before                            After
//   GROUP BY k: arg_max(v, ts)        GROUP BY k: arg_max(v, ts)
//     SCAN t                            WINNOW_GROUP_FEEDBACK, best 1 by ts DESC for each k
//                                         SCAN t, skips in the same way

#include "duckdb/operators/group_limit_operator.hpp"

#include <algorithm>
#include <utility>

#include "duckdb/database_state.hpp"
#include "duckdb/operators/group_keys.hpp"
#include "duckdb/operators/pass_through.hpp"
#include "scan/groups/group_limiter.hpp"

namespace winnow::host {
namespace {

constexpr const char* kLimitName = "WINNOW_GROUP_LIMIT";
constexpr const char* kFeedbackName = "WINNOW_GROUP_FEEDBACK";

/// The boundaries of all threads together take at most an eighth of `memory_limit`, and the merged ones as much again.
/// More would cover more groups, and leave less for the window or aggregate above.
constexpr size_t kShareOfMemory = 8;

std::shared_ptr<GroupBoundaries> NewBoundaries(db::ClientContext& context, const GroupLimit& limit, size_t copies,
                                               uint64_t expected_rows, GroupBoundaries::Options options = {}) {
  options.max_bytes = db::BufferManager::GetBufferManager(context).GetMaxMemory() / kShareOfMemory / copies;
  options.expected_rows = expected_rows / copies;
  return std::make_shared<GroupBoundaries>(limit, DatabaseState::Of(context), options);
}

/// One thread's part of a group limit.
class GroupLimitState final : public db::OperatorState {
 public:
  GroupLimitState(db::ClientContext& context, const GroupKeys::Plan& keys, std::shared_ptr<GroupBoundaries> boundaries)
      : context_(context), keys_(context, keys), boundaries_(std::move(boundaries)) {}

  /// Offers a chunk's rows, and with `holds` keeps those that survive. Returns false if the throttle has paused the
  /// limit, and the caller must then pass the chunk on.
  bool Take(db::DataChunk& input, bool holds) {
    if (!limiter_.Admits(input.size())) {
      return false;
    }
    const size_t count = limiter_.Offer(keys_.Of(input), input.size(), kept(), [&](uint32_t* rows, size_t size) {
      return keys_.DropThoseWithNullArguments(rows, size);
    });
    if (holds) {
      Hold(input, count);
    }
    limiter_.ReviewIfDue([&] { return holds && boundaries_->has_displaced() ? DropBeyondBoundary() : 0; });
    return true;
  }

  /// Gives the next chunk of held rows, less those that threads which ended earlier have beaten. Returns false at the
  /// end.
  bool Drain(GroupBoundaries& merged, db::DataChunk& out) {
    if (held_ && !std::exchange(is_draining_, true)) {
      held_->InitializeScan(scan_);
    }
    if (!held_ || !held_->Scan(scan_, chunk_)) {
      held_.reset();
      return false;
    }
    out.Reference(chunk_);
    if (!boundaries_->throttle().is_paused()) {
      const GroupedKeys& keys = keys_.Of(chunk_);
      size_t count = boundaries_->Select(keys, RowSet::Run(0, chunk_.size()), /*or_equal=*/true, kept());
      count = &merged == boundaries_.get() ? count : merged.Offer(keys, RowSet::List(kept(), count), kept());
      out.Slice(selection_, count);
    }
    return true;
  }

 private:
  uint32_t* kept() { return selection_.data(); }

  void Hold(db::DataChunk& rows, size_t count) {
    if (count == 0) {
      return;
    }
    if (!held_) {
      held_ =
          std::make_unique<db::ColumnDataCollection>(db::BufferManager::GetBufferManager(context_), rows.GetTypes());
    }
    if (chunk_.ColumnCount() == 0) {
      held_->InitializeScanChunk(chunk_);
    }
    db::DataChunk chosen;
    chosen.InitializeEmpty(rows.GetTypes());
    chosen.Slice(rows, selection_, count);
    held_->Append(chosen);
  }

  /// Drops the held rows that their group's boundary has since passed, and returns how many. Those that tie with it
  /// stay, as they may be the ones that set it.
  size_t DropBeyondBoundary() {
    const auto before = std::move(held_);
    for (db::DataChunk& chunk : before->Chunks()) {
      context_.InterruptCheck();
      Hold(chunk, boundaries_->Select(keys_.Of(chunk), RowSet::Run(0, chunk.size()), /*or_equal=*/true, kept()));
    }
    return before->Count() - (held_ ? held_->Count() : 0);
  }

  db::ClientContext& context_;
  GroupKeys keys_;
  std::shared_ptr<GroupBoundaries> boundaries_;
  GroupLimiter limiter_{boundaries_};
  db::SelectionVector selection_{PositionBatch().size()};
  std::unique_ptr<db::ColumnDataCollection> held_;  ///< It can spill to disk.
  bool is_draining_ = false;
  db::ColumnDataScanState scan_;
  db::DataChunk chunk_;
};

class PhysicalGroupLimit final : public PhysicalPassThrough {
 public:
  PhysicalGroupLimit(db::PhysicalPlan& plan, db::PhysicalOperator& child, GroupKeys::Plan keys,
                     std::shared_ptr<GroupBoundaries> shared, bool holds_rows)
      : PhysicalPassThrough(plan, child), keys_(std::move(keys)), shared_(std::move(shared)), holds_rows_(holds_rows) {}

  std::string GetName() const override { return holds_rows_ ? kLimitName : kFeedbackName; }
  db::InsertionOrderPreservingMap<std::string> ParamsToString() const override { return keys_.Explain(); }
  bool ParallelOperator() const override { return true; }
  bool RequiresFinalExecute() const override { return holds_rows_; }
  bool RequiresOperatorFinalize() const override { return true; }
  /// Without `MAY_STOP_EARLY`, the joins and filters below would hold back the few rows by which the scan is to skip.
  db::PipelineSourceConsumption GetSourceConsumption() const override {
    return shared_ ? db::PipelineSourceConsumption::MAY_STOP_EARLY : db::PipelineSourceConsumption::ALL_INPUT;
  }

  /// A plan with no Winnow scan can be run again, so boundaries that no scan shares are made afresh for each run.
  db::unique_ptr<db::GlobalOperatorState> GetGlobalOperatorState(db::ClientContext& context) const override {
    return db::make_uniq<Merged>(shared_ ? shared_ : NewBoundaries(context, keys_.limit, 1, estimated_cardinality));
  }

  db::unique_ptr<db::OperatorState> GetOperatorState(db::ExecutionContext& context) const override {
    const size_t threads = std::clamp<size_t>(estimated_cardinality / DEFAULT_ROW_GROUP_SIZE, 1,
                                              db::TaskScheduler::GetScheduler(context.client).NumberOfThreads());
    return db::make_uniq<GroupLimitState>(
        context.client, keys_,
        shared_ ? shared_ : NewBoundaries(context.client, keys_.limit, threads, estimated_cardinality));
  }

  db::OperatorResultType Execute(db::ExecutionContext& /*context*/, db::DataChunk& input, db::DataChunk& chunk,
                                 db::GlobalOperatorState& /*merged*/, db::OperatorState& state) const override {
    if (input.size() > 0 && !(state.Cast<GroupLimitState>().Take(input, holds_rows_) && holds_rows_)) {
      chunk.Reference(input);
    }
    return db::OperatorResultType::NEED_MORE_INPUT;
  }

  db::OperatorFinalizeResultType FinalExecute(db::ExecutionContext& /*context*/, db::DataChunk& chunk,
                                              db::GlobalOperatorState& merged,
                                              db::OperatorState& state) const override {
    return state.Cast<GroupLimitState>().Drain(*merged.Cast<Merged>().boundaries, chunk)
               ? db::OperatorFinalizeResultType::HAVE_MORE_OUTPUT
               : db::OperatorFinalizeResultType::FINISHED;
  }

  db::OperatorFinalResultType OperatorFinalize(db::Pipeline& /*pipeline*/, db::Event& /*event*/,
                                               db::ClientContext& /*context*/,
                                               db::OperatorFinalizeInput& input) const override {
    input.global_state.Cast<Merged>().boundaries->Clear();
    return db::OperatorFinalResultType::FINISHED;
  }

 private:
  struct Merged final : db::GlobalOperatorState {
    explicit Merged(std::shared_ptr<GroupBoundaries> of_all) : boundaries(std::move(of_all)) {}
    std::shared_ptr<GroupBoundaries> boundaries;
  };

  GroupKeys::Plan keys_;
  std::shared_ptr<GroupBoundaries> shared_;
  bool holds_rows_;
};

void Insert(db::unique_ptr<db::LogicalOperator>& plan, BestRows rows, std::shared_ptr<GroupBoundaries> shared,
            bool holds_rows) {
  const auto keys = std::make_shared<GroupKeys::Plan>(GroupKeys::Plan::Of(std::move(rows)));
  PassThrough::Insert(
      plan, holds_rows ? kLimitName : kFeedbackName, std::move(keys->expressions),
      [=, shared = std::move(shared)](auto& planner, auto& child, auto resolved) -> db::PhysicalOperator& {
        keys->expressions = std::move(resolved);
        return planner.template Make<PhysicalGroupLimit>(child, std::move(*keys), shared, holds_rows);
      });
}

}  // namespace

std::shared_ptr<GroupBoundaries> NewSharedBoundaries(db::ClientContext& context, const BestRows& rows,
                                                     db::LogicalOperator& input, bool only_feeds_scan) {
  const auto threads = static_cast<size_t>(db::TaskScheduler::GetScheduler(context).NumberOfThreads());
  return NewBoundaries(context, GroupKeys::LimitOf(rows), 1, input.EstimateCardinality(context),
                       {.only_feeds_scan = only_feeds_scan, .threads = threads});
}

void InsertGroupLimit(db::unique_ptr<db::LogicalOperator>& plan, BestRows rows,
                      std::shared_ptr<GroupBoundaries> shared) {
  Insert(plan, std::move(rows), std::move(shared), /*holds_rows=*/true);
}

void InsertGroupFeedback(db::unique_ptr<db::LogicalOperator>& plan, BestRows rows,
                         std::shared_ptr<GroupBoundaries> shared) {
  Insert(plan, std::move(rows), std::move(shared), /*holds_rows=*/false);
}

bool IsGroupOperator(const db::LogicalOperator& op) {
  return op.GetName() == kLimitName || op.GetName() == kFeedbackName;
}

}  // namespace winnow::host
