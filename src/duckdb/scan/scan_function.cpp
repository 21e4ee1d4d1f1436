#include "duckdb/scan/scan_function.hpp"

#include <algorithm>
#include <memory>

#include "duckdb/bind/column_statistics.hpp"
#include "duckdb/errors.hpp"
#include "duckdb/report/explain.hpp"
#include "duckdb/scan/run_sorter.hpp"
#include "duckdb/scan/scan_run.hpp"
#include "duckdb/scan/stock_file_reader.hpp"
#include "duckdb/tables/table_source.hpp"
#include "duckdb/vectors/chunk_sink.hpp"

namespace winnow::host {
namespace {

/// One thread's part of a scan. It takes rows from the core, or from DuckDB's reader for a file that is left to it.
class ScanThread final : public db::LocalTableFunctionState {
 public:
  ScanThread(db::ExecutionContext& context, ScanRun& run)
      : context_(context),
        run_(run),
        watch_(run.cancel_on_close(), context),
        worker_(run.scan()),
        sink_(run.table(), run.setup().request().output) {
    if (const auto& top_n = run.setup().request().top_n; top_n && top_n->is_sorted) {
      sorter_ = std::make_unique<RunSorter>(context, run.setup(), *top_n);
    }
  }

  /// Does a bounded amount of work, which may leave `chunk` empty. Returns false at the end of the scan.
  bool Step(db::DataChunk& chunk) {
    const bool goes_on = Work(chunk);
    watch_.Check(chunk.size() > 0);
    return goes_on;
  }

  db::OperatorPartitionData Partition(const db::OperatorPartitionInfo& wanted) {
    db::OperatorPartitionData partition(worker_.batch());
    for (const db::column_t column : wanted.partition_columns) {
      partition.partition_data.emplace_back(run_.table().ConstantValue(file_, column));
    }
    return partition;
  }

 private:
  bool Work(db::DataChunk& chunk) {
    if (stock_reader_) {
      if (!stock_reader_->Next(chunk)) {
        stock_reader_.reset();
      }
      return true;
    }
    if (sorter_ && sorter_->is_draining()) {
      sorter_->Drain(chunk);
      return true;
    }
    sink_.Attach(sorter_ ? sorter_->NewInput() : chunk);
    const Scan::Step step = worker_.Next(sink_);
    file_ = step.file;
    switch (step.kind) {
      case Scan::Step::Kind::kRows:
        if (step.rows > 0) {
          sink_.Finish(step.file, step.rows);
          if (sorter_) {
            sorter_->Take(step.arrangement, chunk);
          }
        }
        break;
      case Scan::Step::Kind::kHostFile:
        stock_reader_ = std::make_unique<StockFileReader>(context_, run_, step.file);
        break;
      case Scan::Step::Kind::kEndOfRun:
        sorter_->EndRun();
        break;
      case Scan::Step::Kind::kDone:
        run_.End();
        return false;
    }
    return true;
  }

  db::ExecutionContext& context_;
  ScanRun& run_;
  CancelOnClose::Watch watch_;
  Scan::Worker worker_;
  ChunkSink sink_;
  std::unique_ptr<StockFileReader> stock_reader_;
  std::unique_ptr<RunSorter> sorter_;
  size_t file_ = 0;
};

db::unique_ptr<db::GlobalTableFunctionState> StartRun(db::ClientContext& context, db::TableFunctionInitInput& input) {
  return WithDuckDbErrors([&] { return db::make_uniq<ScanRun>(context, input); });
}

db::unique_ptr<db::LocalTableFunctionState> StartThread(db::ExecutionContext& context,
                                                        db::TableFunctionInitInput& /*input*/,
                                                        db::GlobalTableFunctionState* run) {
  return db::make_uniq<ScanThread>(context, run->Cast<ScanRun>());
}

void NextChunk(db::ClientContext& context, db::TableFunctionInput& input, db::DataChunk& chunk) {
  auto& thread = input.local_state->Cast<ScanThread>();
  while (WithDuckDbErrors([&] { return thread.Step(chunk); }) && chunk.size() == 0) {
    // Handing the thread back lets DuckDB draw its progress bar and look for an interrupt.
    if (input.results_execution_mode == db::AsyncResultsExecutionMode::TASK_EXECUTOR) {
      input.async_result = db::AsyncResultType::HAVE_MORE_OUTPUT;
      return;
    }
    context.InterruptCheck();
  }
}

double Progress(db::ClientContext& /*context*/, const db::FunctionData* /*data*/,
                const db::GlobalTableFunctionState* run) {
  return 100 * run->Cast<ScanRun>().scan().progress();
}

db::unique_ptr<db::NodeStatistics> Cardinality(db::ClientContext& /*context*/, const db::FunctionData* data) {
  return db::make_uniq<db::NodeStatistics>(data->Cast<ScanBindData>().estimated_rows);
}

db::virtual_column_map_t VirtualColumns(db::ClientContext& /*context*/, db::optional_ptr<db::FunctionData> data) {
  const auto& stock = data->Cast<ScanBindData>().stock;
  return stock ? stock->virtual_columns : SnapshotVirtualColumns();
}

/// A batch has one value of each Hive key, unless it is a sorted run of several files. Synthetic rows are too few to be
/// worth a partition each.
db::TablePartitionInfo PartitionInfo(db::ClientContext& /*context*/, db::TableFunctionPartitionInput& input) {
  const auto& data = input.bind_data->Cast<ScanBindData>();
  const auto is_hive_key = [&](db::column_t id) {
    return data.offers_partitions && HiveKeyOf(data, id) != nullptr && !data.aggregation &&
           !(data.top_n && data.top_n->is_sorted);
  };
  return std::ranges::all_of(input.partition_ids, is_hive_key) ? db::TablePartitionInfo::SINGLE_VALUE_PARTITIONS
                                                               : db::TablePartitionInfo::NOT_PARTITIONED;
}

db::OperatorPartitionData PartitionData(db::ClientContext& /*context*/, db::TableFunctionGetPartitionInput& input) {
  return input.local_state->Cast<ScanThread>().Partition(input.partition_info);
}

}  // namespace

void UseWinnowScan(db::BaseTableFunction& function) {
  // Partition statistics and late materialization stay unset: DuckDB would take float bounds for the
  // truth, and would turn a top-N into two scans and a join.
  function = db::BaseTableFunction(NextChunk, function.bind, StartRun, StartThread);
  function.projection_pushdown = true;
  function.filter_pushdown = true;
  function.filter_prune = true;
  function.cardinality = Cardinality;
  function.statistics_extended = EstimateColumn;
  function.get_virtual_columns = VirtualColumns;
  function.table_scan_progress = Progress;
  function.get_partition_info = PartitionInfo;
  function.get_partition_data = PartitionData;
  function.to_string = [](db::TableFunctionToStringInput& input) {
    return Explain(input.bind_data->Cast<ScanBindData>());
  };
  function.get_metrics = [](db::TableFunctionGetMetricsInput& input) {
    AddMetrics(input.global_state->Cast<ScanRun>().counters(), input.operator_metrics);
  };
  function.pushdown_expression = [](db::ClientContext& /*context*/, const db::LogicalGet& /*scan*/,
                                    db::Expression& /*expression*/) { return true; };
}

ScanBindData* AsWinnowScan(db::LogicalGet& scan) {
  return scan.function.function == NextChunk ? &scan.bind_data->Cast<ScanBindData>() : nullptr;
}

const ScanBindData* AsWinnowScan(const db::PhysicalOperator& op) {
  const auto* scan = op.type == db::PhysicalOperatorType::TABLE_SCAN ? &op.Cast<db::PhysicalTableScan>() : nullptr;
  return scan != nullptr && scan->function.function == NextChunk ? &scan->bind_data->Cast<ScanBindData>() : nullptr;
}

}  // namespace winnow::host
