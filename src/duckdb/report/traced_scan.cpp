#include "duckdb/report/traced_scan.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <utility>

#include "duckdb/files/duckdb_store.hpp"
#include "duckdb/files/file_list.hpp"
#include "duckdb/report/index_wishes.hpp"
#include "duckdb/vectors/type_map.hpp"
#include "duckdb/vectors/vector_writer.hpp"
#include "formats/table_format.hpp"

namespace winnow::host {
namespace {

std::optional<TracedKey::Shown> ShowValue(const Scalar& bound, const db::LogicalType& type) {
  const Int128* key = std::get_if<Int128>(&bound);
  if (key == nullptr) {
    const auto& bytes = std::get<std::string>(bound);
    const std::string text = bytes.substr(0, bytes.find_last_not_of('\0') + 1);  // See `Successor`.
    return {{.text = type.id() == db::LogicalTypeId::BLOB ? db::Value::BLOB_RAW(text).ToString() : text}};
  }
  const double place = type.IsFloating() ? FloatOfKey(static_cast<int64_t>(*key)) : static_cast<double>(*key);
  try {
    const db::Value value = ToValue(bound, type);
    const bool fits = type.IsFloating() ? std::isfinite(place) : ToScalar(value) == bound;
    return fits ? std::optional(TracedKey::Shown{.text = value.ToString(), .place = place}) : std::nullopt;
  } catch (const std::exception&) {  // A bound may lie beyond the calendar.
    return std::nullopt;
  }
}

/// Spells a scan's columns and expressions in SQL.
class Namer {
 public:
  Namer(const db::PhysicalTableScan& op, const ScanColumns& columns) : op_(op), columns_(columns) {}

  const ScanColumns& columns() const { return columns_; }

  /// Returns the name of the table's column that holds a column which isn't computed. It is empty for a hidden one.
  std::string Name(size_t column) const {
    if (column >= op_.column_ids.size()) {
      return columns_.columns()[column].name;
    }
    const db::ColumnIndex& index = op_.column_ids[column];
    return index.IsVirtualColumn() ? "" : op_.names[index.GetPrimaryIndex()];
  }

  std::string Sql(size_t column) const {
    const ScanColumn& wanted = columns_.columns()[column];
    if (wanted.is_computed()) {
      return Sql(columns_.expression(wanted.host_id));
    }
    const auto hidden = column < op_.column_ids.size()
                            ? op_.virtual_columns.find(op_.column_ids[column].GetPrimaryIndex())
                            : op_.virtual_columns.end();
    std::string sql = hidden == op_.virtual_columns.end() ? db::SQLIdentifier::ToString(Name(column))
                                                          : db::SQLIdentifier::ToString(hidden->second.name);
    for (const std::string& field : wanted.fields) {
      sql.append(".").append(db::SQLIdentifier::ToString(field));
    }
    return sql;
  }

  std::string Sql(const ScanExpression& expression) const {
    ExpressionPtr named = expression.expression->Copy();
    db::ExpressionIterator::VisitExpressionMutable<db::BoundReferenceExpression>(
        named, [&](db::BoundReferenceExpression& reference, ExpressionPtr& /*slot*/) {
          reference.SetAlias(db::Identifier(Sql(expression.columns[reference.Index()])));
        });
    return named->ToString();
  }

 private:
  const db::PhysicalTableScan& op_;
  const ScanColumns& columns_;
};

/// A column keeps the first role that it is given.
void AddKey(const Namer& namer, size_t column, const char* role, TracedQuery& query, bool descending = false) {
  const ScanColumn& source = namer.columns().columns()[column];
  if (std::ranges::count(query.keys, column, &TracedKey::column) > 0 || !source.type.is_ordered()) {
    return;
  }
  std::vector<std::string> inputs;
  bool is_partition = true;
  for (const size_t input : source.is_computed() ? source.inputs : std::vector{column}) {
    inputs.push_back(namer.Name(input));
    is_partition &= namer.columns().columns()[input].is_file_constant();
  }
  const db::LogicalType& type = namer.columns().type(column);
  query.keys.push_back({.column = column,
                        .role = role,
                        .sql = namer.Sql(column),
                        .inputs = std::move(inputs),
                        .type = type.ToString(),
                        .show = [type](const Scalar& value) { return ShowValue(value, type); },
                        .has_range = namer.columns().HasBounds(column),
                        .is_partition = is_partition,
                        .descending = descending});
}

void AddFilter(const Namer& namer, const Filter& filter, TracedQuery& query) {
  bool has_range = false;
  filter.predicate.ForEachTest([&](const ColumnTest& test) {
    if (namer.columns().HasBounds(test.column)) {
      has_range = true;
      AddKey(namer, test.column, filter.is_hint ? "join" : "filter", query);
    }
  });
  const auto is_constant = [&](size_t column) { return namer.columns().columns()[column].is_file_constant(); };
  if (!has_range && !filter.is_hint && !std::ranges::all_of(filter.columns, is_constant)) {
    query.filters_without_range.push_back(namer.Sql(namer.columns().expression(filter.host_id)));
  }
}

void AddOrder(const Namer& namer, const SortOrder& order, const std::vector<size_t>& columns, TracedQuery& query) {
  for (size_t i = 0; i < columns.size(); ++i) {
    AddKey(namer, columns[i], i == 0 ? "order" : "further order", query, order[i].descending);
  }
}

/// Returns the folder that holds a path, or an empty string at the root of a disk or above a bucket.
std::string FolderAbove(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) {
    return path == "." || path == ".." || path == "~" ? "" : ".";
  }
  return path.substr(0, slash + 1).ends_with("://") ? "" : path.substr(0, slash);
}

/// Looks above the first and the last file only, as each folder costs an object store several requests.
std::vector<EnclosingTable> FindEnclosingTables(db::ClientContext& context, const FileList& list) {
  std::vector<EnclosingTable> tables;
  if (list.files.empty()) {
    return tables;
  }
  DuckDbStore store(context);
  std::set<std::string> seen;
  for (const std::string& file : {list.files.front().path, list.files.back().path}) {
    try {
      for (auto folder = FolderAbove(file); !folder.empty() && seen.insert(folder).second;
           folder = FolderAbove(folder)) {
        if (const TableFormat* format = FindFormat(store, folder)) {
          tables.push_back({.format = format->names().title,
                            .call = format->names().function + '(' + db::Value(folder).ToSQLString() + ')'});
          break;
        }
      }
    } catch (const std::exception&) {
      context.InterruptCheck();  // The user needn't be allowed to list the folders above the files.
    }
  }
  return tables;
}

}  // namespace

TracedQuery DescribeQuery(db::ClientContext& context, const db::PhysicalTableScan& op, const ScanBindData& data,
                          const ScanSetup& setup) {
  TracedQuery query;
  query.call = data.call;
  query.enclosing_tables = data.list ? FindEnclosingTables(context, *data.list) : std::vector<EnclosingTable>();
  query.stops = data.stops;
  query.has_limit = data.limit.has_value();
  query.has_aggregation = data.aggregation.has_value();
  const ScanRequest& request = setup.request();
  query.patterns = data.patterns;
  query.index_wishes = FindIndexWishes(request);
  const Namer namer(op, setup.columns());
  if (request.top_n) {
    AddOrder(namer, request.top_n->order, request.top_n->columns, query);
    query.best_rows = request.top_n->count == TopN::kAllRows ? 0 : request.top_n->count;
  }
  for (const Feedback& ordering : request.feedback) {
    AddOrder(namer, ordering.order(), ordering.columns, query);
    query.best_rows = ordering.groups ? ordering.groups->limit().count : ordering.boundary->count();
    std::ranges::for_each(ordering.group_columns, [&](size_t column) { AddKey(namer, column, "group", query); });
  }
  std::vector<Filter> hints_last = request.filters;  // DuckDB repeats some filters as hints.
  std::ranges::stable_partition(hints_last, std::not_fn(&Filter::is_hint));
  std::ranges::for_each(hints_last, [&](const Filter& filter) { AddFilter(namer, filter, query); });
  for (const size_t column : request.aggregation ? request.aggregation->constants : std::vector<size_t>()) {
    AddKey(namer, column, "group", query);
  }
  const Predicate all_filters = request.AllFilters();
  for (TracedKey& key : query.keys) {
    key.wanted = all_filters.ImpliedFor(key.column);
  }
  for (size_t column = 0; column < op.column_ids.size(); ++column) {
    if (!namer.Name(column).empty()) {
      query.columns.push_back(namer.Name(column));
    }
  }
  return query;
}

}  // namespace winnow::host
