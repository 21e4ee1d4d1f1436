#include "duckdb/paimon_system_scan.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

#include "duckdb/conditions.hpp"
#include "duckdb/errors.hpp"
#include "duckdb/paimon_store.hpp"
#include "duckdb/scan_report.hpp"
#include "duckdb/vector_writer.hpp"

namespace winnow::host {
namespace {

struct SystemRun final : db::GlobalTableFunctionState {
  paimon::SystemRows rows;
  size_t next = 0;
  db::vector<db::column_t> columns;
};

void NoteFilters(db::ClientContext& context, db::LogicalGet& scan, db::FunctionData* bound,
                 db::vector<ExpressionPtr>& filters) {
  auto& data = bound->Cast<SystemScanData>();
  ScanColumns columns(context, scan.returned_types);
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
  const PaimonSource& source = *data.source;
  const auto counters = data.is_reported ? ScanReport::Of(context).AddScan(input.op.get(), source.name)
                                         : std::make_shared<ScanCounters>();
  PaimonStore store(context);
  paimon::SystemQuery query{.store = store,
                            .table = *source.table,
                            .system = *source.system,
                            .predicate = data.predicate,
                            .is_used = std::vector<bool>(source.system->columns.size()),
                            .rules = data.rules,
                            .counters = *counters};
  auto run = db::make_uniq<SystemRun>();
  run->columns = input.column_ids;
  std::erase(run->columns, db::COLUMN_IDENTIFIER_EMPTY);  // It comes alone, and nothing looks at it.
  for (const db::column_t column : run->columns) {
    query.is_used.at(column) = true;
  }
  run->rows = WithDuckDbErrors(
      [&] { return NamingFile(source.table->folder.path(), [&] { return source.system->read(query); }); });
  counters->rows_out += run->rows.size();
  return run;
}

db::Value NamesValue(const Cell& cell) {
  db::vector<db::Value> names;
  std::istringstream joined(cell ? std::get<std::string>(*cell) : "");
  for (std::string name; std::getline(joined, name, '\0');) {
    names.emplace_back(name);
  }
  return cell ? db::Value::LIST(db::LogicalType::VARCHAR, std::move(names))
              : db::Value(db::LogicalType::LIST(db::LogicalType::VARCHAR));
}

void NextRows(db::ClientContext& /*context*/, db::TableFunctionInput& input, db::DataChunk& chunk) {
  auto& run = input.global_state->Cast<SystemRun>();
  const paimon::SystemTable& system = *input.bind_data->Cast<SystemScanData>().source->system;
  const auto rows = std::span(run.rows).subspan(run.next, std::min(kBatchRows, run.rows.size() - run.next));
  run.next += rows.size();
  std::vector<Cell> cells(rows.size());
  for (size_t i = 0; i < run.columns.size(); ++i) {
    const TypeId type = system.columns[run.columns[i]].type;
    for (size_t row = 0; row < rows.size(); ++row) {
      Cell& cell = cells[row] = rows[row][run.columns[i]];
      if (auto* text = cell ? std::get_if<std::string>(&*cell) : nullptr) {
        db::Utf8Proc::MakeValid(text->data(), text->size());
      }
      if (type == TypeId::kList) {
        chunk.data[i].Append(NamesValue(cell));
      }
    }
    if (type != TypeId::kList) {
      VectorWriter writer;
      writer.Attach(chunk.data[i]);
      WriteCells(StorageOf({.id = type}), cells, writer);
    }
  }
  chunk.SetChildCardinality(rows.size());
}

}  // namespace

void UseSystemScan(db::BaseTableFunction& function) {
  function = db::BaseTableFunction(NextRows, function.bind, ReadRows, nullptr);
  function.projection_pushdown = true;
  function.get_virtual_columns = [](db::ClientContext& /*context*/, db::optional_ptr<db::FunctionData> /*data*/) {
    return PaimonVirtualColumns();
  };
  function.pushdown_complex_filter = NoteFilters;
  function.to_string = [](db::TableFunctionToStringInput& input) {
    const auto& data = input.bind_data->Cast<SystemScanData>();
    db::InsertionOrderPreservingMap<std::string> lines;
    lines["Reader"] = "Winnow";
    lines["Paimon Table"] = data.source->name;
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
