#include "duckdb/report/index_wishes.hpp"

#include <set>

#include "duckdb/duckdb_api.hpp"

namespace winnow::host {
namespace {

/// Returns the text by which a definition names a stored column or its elements, or nothing for any other column.
std::string SpellIndexed(const std::vector<ScanColumn>& columns, size_t column) {
  const ScanColumn& wanted = columns[column];
  const bool is_element = wanted.is_part() && wanted.part.kind == parquet::ColumnPart::Kind::kElement;
  const ScanColumn& whole = is_element ? columns[wanted.inputs[0]] : wanted;
  if (whole.source != ScanColumn::Source::kStored || !wanted.type.is_ordered()) {
    return "";
  }
  std::string text = db::SQLIdentifier::ToString(whole.name);
  for (const std::string& field : whole.fields) {
    text += '.' + db::SQLIdentifier::ToString(field);
  }
  const ColumnType* type = &whole.type;
  const std::vector<size_t>& children = wanted.part.children;
  for (size_t i = 0; i < children.size(); type = &type->children[children[i++]]) {
    if (type->id == TypeId::kStruct) {
      text += '.' + db::SQLIdentifier::ToString(type->child_names[children[i]]);
    } else if (type->id == TypeId::kMap) {
      const bool leads_to_values = i + 2 == children.size() && children[i + 1] == 1;
      return leads_to_values ? text : "";
    }
  }
  return text;
}

std::string SpellKey(const std::vector<ScanColumn>& columns, size_t column) {
  const auto [source, transform] =
      columns[column].derivation.value_or(ScanColumn::Derivation{.column = column, .transform = {}});
  std::string text = SpellIndexed(columns, source);
  if (text.empty()) {
    return text;
  }
  for (const std::string& key : transform.json_path) {
    text += (&key == &transform.json_path.back() ? "->>'" : "->'") + key + '\'';
  }
  return transform.lowers ? "lower(" + text + ')' : text;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> FindIndexWishes(const ScanRequest& request) {
  constexpr size_t kMostKeys = 1024;
  const std::vector<ScanColumn>& columns = request.columns;
  std::set<std::pair<std::string, std::string>> wishes;
  const auto group_by = [&](size_t column) {
    if (!columns[column].type.is_float()) {
      wishes.emplace("totals", SpellIndexed(columns, column));
    }
  };
  for (const Filter& filter : request.filters) {
    bool has_key = false;
    filter.predicate.ForEachTest([&](const ColumnTest& test) {
      if (test.null_passes || !test.values.Members(kMostKeys) || SpellKey(columns, test.column).empty()) {
        return;
      }
      has_key = true;
      wishes.emplace("keys", SpellKey(columns, test.column));
      if (request.aggregation && columns[test.column].is_decoded() && !filter.is_hint) {
        group_by(test.column);
      }
    });
    if (filter.search && !has_key) {
      wishes.emplace("words", SpellIndexed(columns, filter.searched_column));
    }
  }
  for (const size_t key : request.aggregation ? request.aggregation->constants : std::vector<size_t>()) {
    group_by(key);
  }
  std::erase_if(wishes, [](const auto& wish) { return wish.second.empty(); });
  return {wishes.begin(), wishes.end()};
}

}  // namespace winnow::host
