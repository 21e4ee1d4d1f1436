#include "duckdb/report/traced_scan.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <ranges>
#include <utility>

#include "duckdb/vectors/type_map.hpp"
#include "duckdb/vectors/vector_writer.hpp"
#include "encoding/json.hpp"

namespace winnow::host {
namespace {

namespace json {

constexpr const char* kNull = "null";

std::string Text(std::string text) {
  db::Utf8Proc::MakeValid(text.data(), text.size());
  return Json::Quote(text);
}

const char* Flag(bool flag) { return flag ? "true" : "false"; }

template <class Items, class Write>
std::string Joined(char open, const Items& items, const Write& write, char close) {
  std::string joined(1, open);
  for (const auto& item : items) {
    joined.append(joined.size() == 1 ? "" : ",").append(write(item));
  }
  return joined += close;
}

template <class Items, class Write>
std::string List(const Items& items, const Write& write) {
  return Joined('[', items, write, ']');
}

std::string Tuple(std::initializer_list<std::string> items) { return List(items, std::identity()); }

std::string Object(std::initializer_list<std::pair<const char*, std::string>> members) {
  return Joined(
      '{', members, [](const auto& member) { return Text(member.first).append(":").append(member.second); }, '}');
}

}  // namespace json

std::string NameOf(Rule rule) { return json::Text(std::string(kRules[static_cast<size_t>(rule)].name)); }

/// As text, and unless it is a string, as a number that keeps its order.
std::string BoundToJson(const Cell& bound, const db::LogicalType& type) {
  if (!bound) {
    return json::kNull;
  }
  const Int128* key = std::get_if<Int128>(&*bound);
  if (key == nullptr) {
    const auto& bytes = std::get<std::string>(*bound);
    const std::string text = bytes.substr(0, bytes.find_last_not_of('\0') + 1);  // See `Successor`.
    return json::Tuple(
        {json::Text(type.id() == db::LogicalTypeId::BLOB ? db::Value::BLOB_RAW(text).ToString() : text)});
  }
  const double place = type.IsFloating() ? FloatOfKey(static_cast<int64_t>(*key)) : static_cast<double>(*key);
  try {
    const db::Value value = ToValue(*bound, type);
    const bool fits = type.IsFloating() ? std::isfinite(place) : ToScalar(value) == bound;
    return fits ? json::Tuple({json::Text(value.ToString()), db::Value::DOUBLE(place).ToString()}) : json::kNull;
  } catch (const std::exception&) {  // A bound may lie beyond the calendar.
    return json::kNull;
  }
}

std::string RangeToJson(const Cell& lower, const Cell& upper, const db::LogicalType& type) {
  return json::Tuple({BoundToJson(lower, type), BoundToJson(upper, type)});
}

/// As closed ranges. Too many are given as one.
std::string SetToJson(const ValueSet& values, const db::LogicalType& type) {
  constexpr size_t kMaxRanges = 1000;
  std::vector<Cell> ends(values.starts_inside() ? 1 : 0);
  for (const Scalar& flip : values.flips()) {
    const Int128* number = std::get_if<Int128>(&flip);
    ends.emplace_back(number != nullptr && ends.size() % 2 == 1 ? Scalar(*number - 1) : flip);
  }
  ends.resize((ends.size() + 1) / 2 * 2);
  if (ends.size() > 2 * kMaxRanges) {
    ends.erase(ends.begin() + 1, ends.end() - 1);
  }
  return json::List(std::views::iota(size_t{0}, ends.size() / 2),
                    [&](size_t i) { return RangeToJson(ends[2 * i], ends[2 * i + 1], type); });
}

std::string KeyInventoryToJson(const KeyInventory& key, const db::LogicalType& type) {
  return json::Object(
      {{"range", RangeToJson(key.bounds.lower, key.bounds.upper, type)},
       {"has_statistics", json::Flag(key.bounds.lower || key.bounds.upper || !key.bounds.may_have_values)},
       {"pages", std::to_string(key.pages)},
       {"has_page_index", json::Flag(key.has_page_index)},
       {"has_bloom_filter", json::Flag(key.has_bloom_filter)}});
}

}  // namespace

/// Spells a scan's columns and expressions in SQL.
class TracedScan::Namer {
 public:
  Namer(const db::PhysicalTableScan& op, const ScanColumns& columns) : op_(op), columns_(columns) {}

  const ScanColumns& columns() const { return columns_; }

  /// The table's column that holds any but a computed one. Empty for a hidden one.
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

TracedScan::TracedScan(const db::PhysicalTableScan& op, const ScanBindData& data, ScanSetup& setup)
    : call_(data.call),
      filters_above_(data.filters_above),
      top_n_stopped_at_(data.top_n_stopped_at),
      has_limit_(data.limit.has_value()),
      has_aggregation_(data.aggregation.has_value()) {
  const ScanRequest& request = setup.request();
  const Namer namer(op, setup.columns());
  if (request.top_n) {
    AddOrder(namer, request.top_n->order, request.top_n->columns);
    best_rows_ = request.top_n->count == TopN::kAllRows ? 0 : request.top_n->count;
  }
  for (const Feedback& ordering : request.feedback) {
    AddOrder(namer, ordering.order(), ordering.columns);
    best_rows_ = ordering.groups ? ordering.groups->limit().count : ordering.boundary->count();
    std::ranges::for_each(ordering.group_columns, [&](size_t column) { AddKey(namer, column, "group"); });
  }
  std::vector<Filter> hints_last = request.filters;  // DuckDB repeats some filters as hints.
  std::ranges::stable_partition(hints_last, std::not_fn(&Filter::is_hint));
  std::ranges::for_each(hints_last, [&](const Filter& filter) { AddFilter(namer, filter); });
  for (const size_t column : request.aggregation ? request.aggregation->constants : std::vector<size_t>()) {
    AddKey(namer, column, "group");
  }
  const Predicate all_filters = request.AllFilters();
  std::vector<size_t> columns;
  for (Key& key : keys_) {
    key.wanted = all_filters.ImpliedFor(key.column);
    columns.push_back(key.column);
  }
  for (size_t column = 0; column < op.column_ids.size(); ++column) {
    if (!namer.Name(column).empty()) {
      used_columns_.push_back(namer.Name(column));
    }
  }
  files_ = TakeInventory(request, setup.Environment(), columns);
}

/// A column keeps the first role that it is given.
void TracedScan::AddKey(const Namer& namer, size_t column, const char* role, bool descending) {
  const ScanColumn& source = namer.columns().columns()[column];
  if (std::ranges::count(keys_, column, &Key::column) > 0 || !source.type.is_ordered()) {
    return;
  }
  std::vector<std::string> inputs;
  bool is_partition = true;
  for (const size_t input : source.is_computed() ? source.inputs : std::vector{column}) {
    inputs.push_back(namer.Name(input));
    is_partition &= namer.columns().columns()[input].is_file_constant();
  }
  keys_.push_back({.column = column,
                   .role = role,
                   .sql = namer.Sql(column),
                   .inputs = std::move(inputs),
                   .type = namer.columns().type(column),
                   .has_range = namer.columns().HasBounds(column),
                   .is_partition = is_partition,
                   .wanted = {},
                   .descending = descending});
}

void TracedScan::AddFilter(const Namer& namer, const Filter& filter) {
  bool has_range = false;
  filter.predicate.ForEachTest([&](const ColumnTest& test) {
    if (namer.columns().HasBounds(test.column)) {
      has_range = true;
      AddKey(namer, test.column, filter.is_hint ? "join" : "filter");
    }
  });
  const auto is_constant = [&](size_t column) { return namer.columns().columns()[column].is_file_constant(); };
  if (!has_range && !filter.is_hint && !std::ranges::all_of(filter.columns, is_constant)) {
    filters_without_range_.push_back(namer.Sql(namer.columns().expression(filter.host_id)));
  }
}

void TracedScan::AddOrder(const Namer& namer, const SortOrder& order, const std::vector<size_t>& columns) {
  for (size_t i = 0; i < columns.size(); ++i) {
    AddKey(namer, columns[i], i == 0 ? "order" : "further order", order[i].descending);
  }
}

std::string TracedScan::KeysToJson() const {
  const auto boundary = trace_.boundary();
  return json::List(keys_, [&](const Key& key) {
    const bool has_boundary = boundary && !boundary->key.empty() && key.role == "order";
    return json::Object({{"role", json::Text(key.role)},
                         {"sql", json::Text(key.sql)},
                         {"columns", json::List(key.inputs, json::Text)},
                         {"type", json::Text(key.type.ToString())},
                         {"has_range", json::Flag(key.has_range)},
                         {"is_partition", json::Flag(key.is_partition)},
                         {"wanted", SetToJson(key.wanted.values, key.type)},
                         {"null_passes", json::Flag(key.wanted.null_passes)},
                         {"descending", json::Flag(key.descending)},
                         {"boundary", has_boundary ? BoundToJson(boundary->key[0], key.type) : json::kNull}});
  });
}

std::string TracedScan::FileToJson(size_t file) const {
  const FileInventory& inventory = files_[file];
  const auto rule_or_null = [](const std::optional<Rule>& rule) { return rule ? NameOf(*rule) : json::kNull; };
  const auto row_group_to_json = [&](size_t number) {
    const RowGroupInventory& row_group = inventory.row_groups[number];
    const ScanTrace::Fate fate = trace_.FateOf(file, number);
    const auto key_to_json = [&](size_t key) { return KeyInventoryToJson(row_group.keys[key], keys_[key].type); };
    const auto skip_to_json = [](const auto& skip) {
      return json::Tuple({NameOf(skip.first), std::to_string(skip.second)});
    };
    return json::Object({{"rows", std::to_string(row_group.rows)},
                         {"bytes", std::to_string(row_group.bytes)},
                         {"pages", std::to_string(row_group.pages)},
                         {"keys", json::List(std::views::iota(size_t{0}, keys_.size()), key_to_json)},
                         {"skipped_by", rule_or_null(fate.skipped_by)},
                         {"bytes_read", std::to_string(fate.bytes_read)},
                         {"pages_read", std::to_string(fate.pages_read)},
                         {"rows_in_skipped_pages", json::List(fate.rows_in_skipped_pages, skip_to_json)}});
  };
  return json::Object(
      {{"path", json::Text(inventory.path)},
       {"bytes", std::to_string(inventory.bytes)},
       {"footer_bytes", std::to_string(inventory.footer_bytes)},
       {"obstacle", json::Text(inventory.obstacle)},
       {"skipped_by", rule_or_null(trace_.FateOf(file, ScanTrace::kWholeFile).skipped_by)},
       {"row_groups", json::List(std::views::iota(size_t{0}, inventory.row_groups.size()), row_group_to_json)}});
}

std::string TracedScan::ToJson() const {
  return json::Object({{"keys", KeysToJson()},
                       {"columns", json::List(used_columns_, json::Text)},
                       {"filters_without_range", json::List(filters_without_range_, json::Text)},
                       {"filters_above", json::List(filters_above_, json::Text)},
                       {"top_n_stopped_at", json::Text(top_n_stopped_at_)},
                       {"has_limit", json::Flag(has_limit_)},
                       {"has_aggregation", json::Flag(has_aggregation_)},
                       {"call", json::Text(call_)},
                       {"best_rows", std::to_string(best_rows_)},
                       {"files", json::List(std::views::iota(size_t{0}, files_.size()),
                                            [&](size_t file) { return FileToJson(file); })}});
}

}  // namespace winnow::host
