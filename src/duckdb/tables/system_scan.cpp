#include "duckdb/tables/system_scan.hpp"

#include <algorithm>
#include <utility>

#include "duckdb/errors.hpp"
#include "duckdb/expressions/conditions.hpp"
#include "duckdb/files/duckdb_store.hpp"
#include "duckdb/report/scan_report.hpp"
#include "duckdb/vectors/vector_writer.hpp"

namespace winnow::host {
namespace {

struct SystemRun final : db::GlobalTableFunctionState {
  SystemRows rows;
  size_t next = 0;
  db::vector<db::column_t> columns;
};

void NoteFilters(db::ClientContext& context, db::LogicalGet& scan, db::FunctionData* bound,
                 db::vector<ExpressionPtr>& filters) {
  auto& data = bound->Cast<SystemScanData>();
  ScanColumns columns(context, data.source->columns);
  for (const ExpressionPtr& filter : filters) {
    if (!UsesOnly(*filter, scan.GetColumnBindings())) {
      continue;
    }
    ScanExpression on_table = ScanExpression::Of(filter->Copy());
    for (size_t& column : on_table.columns) {
      column = scan.GetColumnIds()[column].GetPrimaryIndex();
    }
    data.predicate = Predicate::AllOf({std::move(data.predicate), ToPredicate(on_table, columns)});
  }
}

db::unique_ptr<db::GlobalTableFunctionState> ReadRows(db::ClientContext& context, db::TableFunctionInitInput& input) {
  const auto& data = input.bind_data->Cast<SystemScanData>();
  const TableSource& source = *data.source;
  const auto counters = data.is_reported ? ScanReport::Of(context).AddScan(input.op.get(), source.name)
                                         : std::make_shared<ScanCounters>();
  DuckDbStore store(context);
  SystemRequest request{.store = store,
                        .columns = ScanColumns(context, source.columns).columns(),
                        .predicate = data.predicate,
                        .is_used = std::vector<bool>(source.columns.size()),
                        .rules = data.rules,
                        .counters = *counters};
  auto run = db::make_uniq<SystemRun>();
  run->columns = input.column_ids;
  std::erase(run->columns, db::COLUMN_IDENTIFIER_EMPTY);  // The dummy of `count(*)` comes alone, and is never read.
  for (const db::column_t column : run->columns) {
    request.is_used.at(column) = true;
  }
  run->rows = WithDuckDbErrors([&] { return source.snapshot->ReadSystemTable(source.system_table, request); });
  counters->rows_out += run->rows.size();
  return run;
}

void NextRows(db::ClientContext& /*context*/, db::TableFunctionInput& input, db::DataChunk& chunk) {
  auto& run = input.global_state->Cast<SystemRun>();
  const TableSource& source = *input.bind_data->Cast<SystemScanData>().source;
  const size_t count = std::min(kBatchRows, run.rows.size() - run.next);
  for (size_t i = 0; i < run.columns.size() && count > 0; ++i) {
    VectorWriter writer;
    writer.Attach(chunk.data[i]);
    run.rows.Write(run.columns[i], source.columns[run.columns[i]].type, run.next, count, writer);
  }
  run.next += count;
  chunk.SetChildCardinality(count);
}

}  // namespace

void UseSystemScan(db::BaseTableFunction& function) {
  function = db::BaseTableFunction(NextRows, function.bind, ReadRows, nullptr);
  function.projection_pushdown = true;
  function.get_virtual_columns = [](db::ClientContext& /*context*/, db::optional_ptr<db::FunctionData> /*data*/) {
    return SnapshotVirtualColumns();
  };
  function.pushdown_complex_filter = NoteFilters;
  function.to_string = [](db::TableFunctionToStringInput& input) {
    const auto& data = input.bind_data->Cast<SystemScanData>();
    db::InsertionOrderPreservingMap<std::string> lines;
    lines["Reader"] = "Winnow";
    lines[data.source->format().title + " Table"] = data.source->name;
    data.predicate.ForEachTest([&](const ColumnTest& /*test*/) {
      lines["Winnow Rules"] = data.rules.Has(Rule::kSystemTablePushdown) ? "system_table_pushdown" : "";
    });
    return lines;
  };
}

SystemScanData* AsSystemScan(db::LogicalGet& scan) {
  return scan.function.function == NextRows ? &scan.bind_data->Cast<SystemScanData>() : nullptr;
}

}  // namespace winnow::host
