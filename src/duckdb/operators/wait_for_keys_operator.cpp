#include <algorithm>
#include <utility>

#include "duckdb/operators/key_operators.hpp"
#include "duckdb/operators/pass_through.hpp"
#include "duckdb/scan/scan_function.hpp"

namespace winnow::host {
namespace {

/// Makes the pipelines below it that use a join's keys wait for the pipeline that collects them. It is in no pipeline
/// itself, and sees no rows.
class WaitForKeys final : public PhysicalPassThrough {
 public:
  WaitForKeys(db::PhysicalPlan& plan, db::PhysicalOperator& child, std::shared_ptr<KeySource> source)
      : PhysicalPassThrough(plan, child), source_(std::move(source)) {}

  std::string GetName() const override { return kWaitForKeysName; }

  void BuildPipelines(db::Pipeline& current, db::MetaPipeline& meta_pipeline) override {
    children[0].get().BuildPipelines(current, meta_pipeline);
    db::vector<db::shared_ptr<db::Pipeline>> pipelines;
    meta_pipeline.GetPipelines(pipelines, /*recursive=*/true);
    for (const auto& pipeline : pipelines) {
      if (const auto scan = pipeline->GetSource(); scan && UsesKeys(*scan)) {
        source_->consumers.emplace_back(pipeline);
      }
    }
    source_->Link();
  }

 private:
  bool UsesKeys(const db::PhysicalOperator& op) const {
    const ScanBindData* data = AsWinnowScan(op);
    return data != nullptr && std::ranges::any_of(data->join_filters, [&](const JoinFilterDemand& demand) {
             return std::ranges::count(source_->filters, demand.source) > 0;
           });
  }

  std::shared_ptr<KeySource> source_;
};

}  // namespace

void InsertWaitForKeys(db::unique_ptr<db::LogicalOperator>& plan, std::shared_ptr<KeySource> source) {
  PassThrough::Insert(
      plan, kWaitForKeysName, {},
      [source = std::move(source)](auto& planner, auto& child, const auto& /*none*/) -> db::PhysicalOperator& {
        return planner.template Make<WaitForKeys>(child, source);
      });
}

}  // namespace winnow::host
