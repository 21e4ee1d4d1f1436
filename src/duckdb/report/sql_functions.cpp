#include "duckdb/report/sql_functions.hpp"

#include <array>
#include <utility>

#include "duckdb/database_state.hpp"
#include "duckdb/errors.hpp"
#include "duckdb/report/redaction.hpp"
#include "duckdb/report/scan_report.hpp"
#include "duckdb/settings.hpp"

namespace winnow::host {
namespace {

using Row = std::vector<db::Value>;
using Columns = std::vector<std::pair<const char*, db::LogicalType>>;

db::Value Number(uint64_t count) { return db::Value::BIGINT(static_cast<int64_t>(count)); }

struct Rules {
  static Columns Describe() {
    return {{"name", db::LogicalType::VARCHAR},
            {"enabled", db::LogicalType::BOOLEAN},
            {"description", db::LogicalType::VARCHAR}};
  }

  static std::vector<Row> Rows(db::ClientContext& context) {
    const RuleSet rules = Settings::Of(context).rules;
    std::vector<Row> rows;
    rows.reserve(kRules.size());
    for (const RuleInfo& info : kRules) {
      rows.push_back({std::string(info.name), db::Value::BOOLEAN(rules.Has(info.rule)), std::string(info.description)});
    }
    return rows;
  }
};

struct LastScans {
  static db::LogicalType SkippedType() {
    const db::LogicalType count = db::LogicalType::BIGINT;
    return db::LogicalType::STRUCT({{"files", count}, {"row_groups", count}, {"pages", count}, {"rows", count}});
  }

  static db::LogicalType JoinFilterType() {
    const db::LogicalType count = db::LogicalType::BIGINT;
    return db::LogicalType::STRUCT({{"key", db::LogicalType::VARCHAR},
                                    {"kind", db::LogicalType::VARCHAR},
                                    {"keys", count},
                                    {"bytes", count},
                                    {"zones_removed", count},
                                    {"rows_tested", count},
                                    {"rows_removed", count},
                                    {"rows_untested", count}});
  }

  static db::Value JoinFilters(const ScanCounters& counters, bool masks_strings) {
    db::vector<db::Value> filters;
    for (const auto& filter : counters.join_filters()) {
      filters.push_back(db::Value::STRUCT(
          JoinFilterType(),
          {masks_strings ? WithoutSqlSecrets(filter->name, /*is_suspect=*/true) : filter->name, filter->kind,
           Number(filter->keys), Number(filter->bytes), Number(filter->zones_removed), Number(filter->rows_tested),
           Number(filter->rows_removed), Number(filter->rows_untested)}));
    }
    return db::Value::LIST(JoinFilterType(), std::move(filters));
  }

  static Columns Describe() {
    Columns columns{{"source", db::LogicalType::VARCHAR},
                    {"handled", db::LogicalType::BOOLEAN},
                    {"reason", db::LogicalType::VARCHAR}};
    for (const auto& counter : kWorkCounters) {
      columns.emplace_back(counter.first, db::LogicalType::BIGINT);
    }
    columns.emplace_back("files_left_to_duckdb", db::LogicalType::BIGINT);
    columns.emplace_back("skipped", db::LogicalType::MAP(db::LogicalType::VARCHAR, SkippedType()));
    columns.emplace_back("join_filters", db::LogicalType::LIST(JoinFilterType()));
    columns.emplace_back("row_groups_with_possible_nans", db::LogicalType::BIGINT);
    columns.emplace_back("index_folder", db::LogicalType::VARCHAR);
    columns.emplace_back("footers_from_index", db::LogicalType::BIGINT);
    columns.emplace_back("files_not_indexed", db::LogicalType::BIGINT);
    columns.emplace_back("index_problem", db::LogicalType::VARCHAR);
    return columns;
  }

  static db::Value SkippedByRule(const ScanCounters& counters) {
    db::vector<db::Value> names;
    db::vector<db::Value> amounts;
    for (const RuleInfo& info : kRules) {
      const auto& [files, row_groups, pages, rows] = counters.By(info.rule);
      if (files + row_groups + pages + rows > 0) {
        names.emplace_back(std::string(info.name));
        amounts.push_back(
            db::Value::STRUCT(SkippedType(), {Number(files), Number(row_groups), Number(pages), Number(rows)}));
      }
    }
    return db::Value::MAP(db::LogicalType::VARCHAR, SkippedType(), std::move(names), std::move(amounts));
  }

  static Row RowOf(const ScanRecord& record, bool masks_strings = false) {
    if (!record.reason.empty()) {
      Row row{record.source, db::Value::BOOLEAN(false), record.reason};
      row.resize(Describe().size());
      return row;
    }
    const ScanCounters& counters = record.counters;
    const bool any_left = counters.files_left_to_host > 0;
    Row row{record.source, db::Value::BOOLEAN(!any_left || counters.files_left_to_host < counters.files_opened),
            any_left ? db::Value(counters.reason()) : db::Value()};
    for (const auto& [_, counter] : kWorkCounters) {
      const bool is_unknown = counter == &ScanCounters::files_total && record.has_uncounted_files;
      row.push_back(is_unknown ? db::Value() : Number(counters.*counter));
    }
    row.push_back(Number(counters.files_left_to_host));
    row.push_back(SkippedByRule(counters));
    row.push_back(JoinFilters(counters, masks_strings));
    row.push_back(Number(counters.row_groups_with_possible_nans));
    if (const auto [folder, problem] = counters.index(); !folder.empty()) {
      row.insert(row.end(), {AsValidText(folder), Number(counters.footers_from_index),
                             Number(counters.files_not_indexed), problem.empty() ? db::Value() : AsValidText(problem)});
    }
    row.resize(Describe().size());
    return row;
  }

  static std::vector<Row> Rows(db::ClientContext& context) {
    std::vector<Row> rows;
    for (const ScanReport::Entry& entry : ScanReport::Of(context).Entries()) {
      rows.push_back(RowOf(*entry.record));
    }
    return rows;
  }
};

template <class List>
List Concatenated(List first, const List& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct History {
  static Columns Describe() {
    return Concatenated<Columns>({{"started", db::LogicalType::TIMESTAMP_TZ},
                                  {"connection_id", db::LogicalType::UBIGINT},
                                  {"query", db::LogicalType::VARCHAR}},
                                 LastScans::Describe());
  }

  static std::vector<Row> Rows(db::ClientContext& context) {
    std::vector<Row> rows;
    for (const auto& record : DatabaseState::Of(context).history.Latest(HistorySize(context))) {
      rows.push_back(Concatenated<Row>({db::Value::TIMESTAMPTZ(db::timestamp_tz_t(record->started.value)),
                                        db::Value::UBIGINT(record->connection), record->query->Get()},
                                       LastScans::RowOf(*record, /*masks_strings=*/true)));
      for (db::Value& value : rows.back()) {
        if (value.type() == db::LogicalType::VARCHAR && !value.IsNull()) {
          value = WithoutUrlSecrets(db::StringValue::Get(value));
        }
      }
    }
    return rows;
  }
};

struct Traces {
  static Columns Describe() { return Concatenated(LastScans::Describe(), {{"trace", db::LogicalType::VARCHAR}}); }

  static std::vector<Row> Rows(db::ClientContext& context) {
    std::vector<Row> rows;
    for (const ScanReport::Entry& entry : ScanReport::Of(context).TakeTraced()) {
      rows.push_back(LastScans::RowOf(*entry.record));
      rows.back().push_back(entry.trace ? db::Value(entry.trace->ToJson()) : db::Value());
    }
    return rows;
  }
};

struct RowsState final : db::GlobalTableFunctionState {
  std::vector<Row> rows;
  size_t next = 0;
};

/// Returns a table function of no arguments whose rows are made when it runs, not when it is bound.
template <class Table>
db::TableFunction MakeFunction(const char* name) {
  const auto bind = [](db::ClientContext& /*context*/, db::TableFunctionBindInput& /*input*/,
                       db::vector<db::LogicalType>& types, db::vector<db::Identifier>& names) {
    for (const auto& [column, type] : Table::Describe()) {
      names.emplace_back(column);
      types.push_back(type);
    }
    return db::unique_ptr<db::FunctionData>();
  };
  const auto start = [](db::ClientContext& context,
                        db::TableFunctionInitInput& /*input*/) -> db::unique_ptr<db::GlobalTableFunctionState> {
    auto state = db::make_uniq<RowsState>();
    state->rows = Table::Rows(context);
    return state;
  };
  const auto next = [](db::ClientContext& /*context*/, db::TableFunctionInput& input, db::DataChunk& chunk) {
    auto& state = input.global_state->Cast<RowsState>();
    for (size_t count = 0; count < STANDARD_VECTOR_SIZE && state.next < state.rows.size(); ++count, ++state.next) {
      for (size_t column = 0; column < chunk.ColumnCount(); ++column) {
        chunk.data[column].Append(state.rows[state.next][column]);
      }
    }
  };
  return {name, {}, +next, +bind, +start};
}

}  // namespace

void RegisterSqlFunctions(db::ExtensionLoader& loader) {
  loader.RegisterFunction(MakeFunction<Rules>("winnow_rules"));
  loader.RegisterFunction(MakeFunction<LastScans>("winnow_last_scans"));
  loader.RegisterFunction(MakeFunction<History>("winnow_scan_history"));
  loader.RegisterFunction(MakeFunction<Traces>("winnow_take_traces"));
}

}  // namespace winnow::host
