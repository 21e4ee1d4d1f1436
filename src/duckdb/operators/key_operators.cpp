#include "duckdb/operators/key_operators.hpp"

#include <algorithm>
#include <list>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "duckdb/expressions/evaluator.hpp"
#include "duckdb/operators/pass_through.hpp"
#include "duckdb/vectors/vector_writer.hpp"

namespace winnow::host {
namespace {

/// A thread hands its keys in when it has this many. Small parts keep all but the merged filter well within the
/// filter's memory limit, and large ones take its lock less often.
constexpr uint64_t kKeysPerPart = 20'000;
/// DuckDB makes a join's build of this many rows wait for the builds beside it. If one of those waited for its keys,
/// neither would start.
constexpr db::idx_t kRowsOfALargeBuild = 1'000'000;

/// Collects one thread's keys for all the filters of a `KeySource`.
class Collector {
 public:
  Collector(db::ClientContext& context, const KeySource& source, const db::vector<ExpressionPtr>& keys)
      : source_(source), keys_(context, keys), batches_(keys.size()) {
    for (const auto& filter : source.filters) {
      parts_.emplace_back(filter->NewPart());
    }
  }

  void Add(db::DataChunk& input) {
    if (std::ranges::none_of(parts_, [](const auto& part) { return part.has_value(); })) {
      return;
    }
    const db::DataChunk& keys = keys_.Of(input);
    for (size_t i = 0; i < batches_.size(); ++i) {
      CopyRows(keys.data[i], RowSet::Run(0, input.size()), batches_[i]);
    }
    for (size_t i = 0, first = 0; i < parts_.size(); first += source_.filters[i++]->column_count()) {
      if (auto& part = parts_[i]) {
        part->Add(std::span(batches_).subspan(first, source_.filters[i]->column_count()));
      }
    }
    HandIn(kKeysPerPart);
  }

  void HandIn(uint64_t min_keys) {
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (auto& part = parts_[i]; part && part->keys() >= min_keys) {
        part = source_.filters[i]->Add(std::move(*part)) ? std::optional(source_.filters[i]->NewPart()) : std::nullopt;
      }
    }
  }

 private:
  const KeySource& source_;
  Evaluator keys_;
  std::vector<ColumnBatch> batches_;
  std::vector<std::optional<RuntimeFilterBuilder>> parts_;  ///< One for each filter, and empty once that is given up.
};

/// The base of the two collecting operators. It owns the threads' collectors, so no key is lost however a thread ends.
class PhysicalKeys : public PhysicalPassThrough {
 public:
  PhysicalKeys(db::PhysicalPlan& plan, db::PhysicalOperator& child, std::shared_ptr<KeySource> source,
               db::vector<ExpressionPtr> keys)
      : PhysicalPassThrough(plan, child), source_(std::move(source)), keys_(std::move(keys)) {}

  std::string GetName() const override { return kKeyCollectorName; }

 protected:
  Collector& NewCollector(db::ClientContext& context) const {
    const std::scoped_lock guard(mutex_);
    return collectors_.emplace_back(context, *source_, keys_);
  }

  void Publish() const {
    const std::scoped_lock guard(mutex_);
    for (Collector& collector : collectors_) {
      collector.HandIn(1);
    }
    collectors_.clear();
    for (const auto& filter : source_->filters) {
      filter->Publish();
    }
  }

  std::shared_ptr<KeySource> source_;

 private:
  db::vector<ExpressionPtr> keys_;
  mutable std::mutex mutex_;
  mutable std::list<Collector> collectors_;
};

/// Collects keys on the side that a join reads first, as the rows stream by.
class StreamingKeys final : public PhysicalKeys {
 public:
  using PhysicalKeys::PhysicalKeys;

  bool ParallelOperator() const override { return true; }
  bool RequiresOperatorFinalize() const override { return true; }

  db::unique_ptr<db::OperatorState> GetOperatorState(db::ExecutionContext& context) const override {
    return db::make_uniq<State>(NewCollector(context.client));
  }

  db::OperatorResultType Execute(db::ExecutionContext& /*context*/, db::DataChunk& input, db::DataChunk& chunk,
                                 db::GlobalOperatorState& /*shared*/, db::OperatorState& state) const override {
    state.Cast<State>().collector.Add(input);
    chunk.Reference(input);
    return db::OperatorResultType::NEED_MORE_INPUT;
  }

  /// Called once, when all the pipelines into the join's sink have ended: a UNION ALL has several.
  db::OperatorFinalResultType OperatorFinalize(db::Pipeline& /*pipeline*/, db::Event& /*event*/,
                                               db::ClientContext& /*context*/,
                                               db::OperatorFinalizeInput& /*input*/) const override {
    Publish();
    return db::OperatorFinalResultType::FINISHED;
  }

  void BuildPipelines(db::Pipeline& current, db::MetaPipeline& meta_pipeline) override {
    if (meta_pipeline.Type() == db::MetaPipelineType::JOIN_BUILD && estimated_cardinality < kRowsOfALargeBuild) {
      source_->producer = meta_pipeline.GetBasePipeline();
    }
    PhysicalOperator::BuildPipelines(current, meta_pipeline);
  }

 private:
  struct State final : db::OperatorState {
    explicit State(Collector& own) : collector(own) {}
    Collector& collector;
  };
};

/// Collects keys on the side that a join would read last. It reads that side ahead, and keeps the rows, which can
/// spill, until the join wants them.
class HoldingKeys final : public PhysicalKeys {
 public:
  using PhysicalKeys::PhysicalKeys;

  bool IsSink() const override { return true; }
  bool ParallelSink() const override { return true; }
  bool IsSource() const override { return true; }
  bool ParallelSource() const override { return true; }
  db::OrderPreservationType SourceOrder() const override { return db::OrderPreservationType::NO_ORDER; }

  db::unique_ptr<db::GlobalSinkState> GetGlobalSinkState(db::ClientContext& context) const override {
    return db::make_uniq<Held>(context, types);
  }

  db::unique_ptr<db::LocalSinkState> GetLocalSinkState(db::ExecutionContext& context) const override {
    return db::make_uniq<Holder>(context.client, types, NewCollector(context.client));
  }

  db::SinkResultType Sink(db::ExecutionContext& /*context*/, db::DataChunk& chunk,
                          db::OperatorSinkInput& input) const override {
    auto& holder = input.local_state.Cast<Holder>();
    holder.collector.Add(chunk);
    holder.rows.Append(chunk);
    return db::SinkResultType::NEED_MORE_INPUT;
  }

  db::SinkCombineResultType Combine(db::ExecutionContext& /*context*/,
                                    db::OperatorSinkCombineInput& input) const override {
    auto& held = input.global_state.Cast<Held>();
    const std::scoped_lock guard(held.mutex);
    held.rows.Combine(input.local_state.Cast<Holder>().rows);
    return db::SinkCombineResultType::FINISHED;
  }

  db::SinkFinalizeType Finalize(db::Pipeline& /*pipeline*/, db::Event& /*event*/, db::ClientContext& /*context*/,
                                db::OperatorSinkFinalizeInput& /*input*/) const override {
    Publish();
    return db::SinkFinalizeType::READY;
  }

  db::unique_ptr<db::GlobalSourceState> GetGlobalSourceState(db::ClientContext& /*context*/) const override {
    return db::make_uniq<Reading>(sink_state->Cast<Held>().rows);
  }
  using PhysicalOperator::GetGlobalSourceState;

  db::unique_ptr<db::LocalSourceState> GetLocalSourceState(db::ExecutionContext& /*context*/,
                                                           db::GlobalSourceState& /*shared*/) const override {
    return db::make_uniq<Reader>();
  }

  void BuildPipelines(db::Pipeline& current, db::MetaPipeline& meta_pipeline) override {
    PhysicalOperator::BuildPipelines(current, meta_pipeline);
    source_->producer = meta_pipeline.GetChildren().back()->GetBasePipeline();
    source_->Link();
  }

 protected:
  db::SourceResultType GetDataInternal(db::ExecutionContext& /*context*/, db::DataChunk& chunk,
                                       db::OperatorSourceInput& input) const override {
    auto& reading = input.global_state.Cast<Reading>();
    reading.rows.Scan(reading.state, input.local_state.Cast<Reader>().state, chunk);
    return chunk.size() == 0 ? db::SourceResultType::FINISHED : db::SourceResultType::HAVE_MORE_OUTPUT;
  }

 private:
  struct Held final : db::GlobalSinkState {
    Held(db::ClientContext& context, const db::vector<db::LogicalType>& columns) : rows(context, columns) {}
    std::mutex mutex;
    db::ColumnDataCollection rows;
  };

  struct Holder final : db::LocalSinkState {
    Holder(db::ClientContext& context, const db::vector<db::LogicalType>& columns, Collector& own)
        : rows(context, columns), collector(own) {}
    db::ColumnDataCollection rows;
    Collector& collector;
  };

  struct Reading final : db::GlobalSourceState {
    explicit Reading(const db::ColumnDataCollection& held) : rows(held) { rows.InitializeScan(state); }
    db::idx_t MaxThreads() override { return 1 + rows.Count() / DEFAULT_ROW_GROUP_SIZE; }
    const db::ColumnDataCollection& rows;
    db::ColumnDataParallelScanState state;
  };

  struct Reader final : db::LocalSourceState {
    db::ColumnDataLocalScanState state;
  };
};

}  // namespace

void KeySource::Link() const {
  auto first = producer.lock();
  for (const auto& waiting : consumers) {
    if (const auto consumer = waiting.lock(); first && consumer) {
      consumer->AddDependency(first);
    }
  }
}

void InsertKeyCollector(db::unique_ptr<db::LogicalOperator>& plan, std::shared_ptr<KeySource> source,
                        db::vector<ExpressionPtr> keys, bool holds_rows) {
  PassThrough::Insert(
      plan, kKeyCollectorName, std::move(keys),
      [source = std::move(source), holds_rows](auto& planner, auto& child, auto resolved) -> db::PhysicalOperator& {
        return holds_rows ? planner.template Make<HoldingKeys>(child, source, std::move(resolved))
                          : planner.template Make<StreamingKeys>(child, source, std::move(resolved));
      });
}

bool IsKeyOperator(const db::LogicalOperator& op) {
  return op.GetName() == kKeyCollectorName || op.GetName() == kWaitForKeysName;
}

}  // namespace winnow::host
