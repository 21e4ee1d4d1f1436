#include "duckdb/explain.hpp"

namespace winnow::host {
namespace {

bool Applies(Rule rule, const ScanBindData& data) {
  switch (rule) {
    case Rule::kTopNCounted:
    case Rule::kTopNOrder:
    case Rule::kTopNBoundary:
      return data.top_n.has_value();
    case Rule::kLimit:
      return data.limit.has_value();
    case Rule::kLimitFullMatchFirst:
      return data.limit && data.limit->any_order;
    case Rule::kFilterInScan:
      return !data.moved_filters.empty();
    case Rule::kHostHints:
      return data.has_filters && !data.top_n && !data.limit;
    default:
      return data.has_filters || data.top_n;
  }
}

void AddLine(std::string& lines, std::string_view line) { lines.append(lines.empty() ? "" : "\n").append(line); }

}  // namespace

db::InsertionOrderPreservingMap<std::string> Explain(const ScanBindData& data) {
  db::InsertionOrderPreservingMap<std::string> lines;
  lines["Reader"] = "Winnow";
  lines["Files"] = std::to_string(data.list->files.size());
  for (const BoundFilter& filter : data.moved_filters) {
    AddLine(lines["Filters In Scan"], filter.expression->ToString());
  }
  if (data.top_n) {
    const SortKey& key = data.top_n->key;
    lines["Top-N"] = std::to_string(data.top_n->count) + (key.descending ? " DESC" : " ASC") +
                     (key.nulls_first ? " NULLS FIRST" : " NULLS LAST") + (data.top_n->keeps_ties ? ", with ties" : "");
  }
  if (data.limit) {
    lines["Limit"] = std::to_string(data.limit->count);
  }
  for (const RuleInfo& info : kRules) {
    if (data.settings.rules.Has(info.rule) && Applies(info.rule, data)) {
      AddLine(lines["Winnow Rules"], info.name);
    }
  }
  return lines;
}

void AddMetrics(const ScanCounters& counters, db::OperatorMetrics& metrics) {
  metrics.AddExtraInfo("Total Files Read", std::to_string(counters.files_read));
  metrics.AddExtraInfo("Row Groups Read", std::to_string(counters.row_groups_read));
  metrics.AddExtraInfo("Pages Read", std::to_string(counters.pages_read));
  metrics.AddExtraInfo("Bytes Read", std::to_string(counters.bytes_read));
}

}  // namespace winnow::host
