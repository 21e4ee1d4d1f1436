#include "duckdb/report/explain.hpp"

#include <algorithm>

#include "duckdb/tables/paimon_source.hpp"

namespace winnow::host {
namespace {

bool Applies(Rule rule, const ScanBindData& data) {
  const bool has_groups = !data.feedback.empty() && data.feedback[0].groups;
  switch (rule) {
    case Rule::kTopNCounted:
    case Rule::kTopNBoundary:
      return data.top_n && data.top_n->count != TopN::kAllRows;
    case Rule::kTopNOrder:
      return data.top_n || !data.feedback.empty();
    case Rule::kTopNFurtherKeys:
      return (data.top_n && data.top_n->keys.size() > 1) ||
             (!data.feedback.empty() && data.feedback[0].keys.size() > 1);
    case Rule::kTopNThroughOperators:
      return data.is_below_operators;
    case Rule::kTopNFeedback:
      return !data.feedback.empty() && !has_groups;
    case Rule::kGroupBoundary:
      return has_groups;
    case Rule::kGroupLimit:
    case Rule::kWindowLimit:
    case Rule::kFilterBelowGroups:
    case Rule::kImpossibleAlternatives:
      return std::ranges::count(data.rules_above, rule) > 0;
    case Rule::kSortedRuns:
      return data.top_n && data.top_n->is_sorted;
    case Rule::kManifestBounds:
    case Rule::kBucketHash:
      return data.paimon && (data.has_filters || !data.join_filters.empty());
    case Rule::kSystemTablePushdown:
      return false;
    case Rule::kMinMaxColumns:
      return !data.extremes.empty();
    case Rule::kJoinFilter:
      return !data.join_filters.empty();
    case Rule::kPartitionFolders:
      return data.tree && data.has_filters;
    case Rule::kMetadataAggregates:
      return data.aggregation.has_value();
    case Rule::kLimit:
      return data.limit.has_value();
    case Rule::kLimitFullMatchFirst:
      return data.limit && data.limit->any_order;
    case Rule::kFilterInScan:
      return !data.moved_filters.empty();
    case Rule::kHostHints:
      return data.has_filters && !data.top_n && !data.limit;
    default:
      return data.has_filters || data.top_n || !data.feedback.empty() || !data.join_filters.empty();
  }
}

void AddLine(std::string& lines, std::string_view line) { lines.append(lines.empty() ? "" : "\n").append(line); }

std::string Describe(const SortOrder& order, const std::vector<ScanExpression>& keys) {
  std::string text;
  for (size_t i = 0; i < keys.size(); ++i) {
    text += (i == 0 ? "" : ", ") + keys[i].expression->ToString() + (order[i].descending ? " DESC" : " ASC") +
            (order[i].nulls_first ? " NULLS FIRST" : " NULLS LAST");
  }
  return text;
}

}  // namespace

db::InsertionOrderPreservingMap<std::string> Explain(const ScanBindData& data) {
  db::InsertionOrderPreservingMap<std::string> lines;
  lines["Reader"] = "Winnow";
  if (data.paimon) {
    lines["Paimon Table"] = data.source;
    const auto& snapshot = data.paimon->table->snapshot;
    lines["Snapshot"] = snapshot ? std::to_string(snapshot->id) : "none";
  } else if (data.tree) {
    lines["Folders"] = std::to_string(data.tree->folders()->files.size());
  } else {
    lines["Files"] = std::to_string(data.list->files.size());
  }
  for (const ScanExpression& filter : data.moved_filters) {
    AddLine(lines["Filters In Scan"], filter.expression->ToString());
  }
  if (const auto& top_n = data.top_n; top_n && top_n->is_sorted) {
    lines["In Order Of"] = Describe(top_n->order, top_n->keys);
  }
  if (const auto& top_n = data.top_n; top_n && top_n->count != TopN::kAllRows) {
    lines["Top-N"] = std::to_string(top_n->count) + " by " + Describe(top_n->order, top_n->keys) +
                     (top_n->keeps_ties ? ", with ties" : "");
  }
  for (const FeedbackDemand& ordering : data.feedback) {
    if (ordering.groups) {
      const GroupLimit& limit = ordering.groups->limit();
      AddLine(lines["Group Limit Above"],
              std::to_string(limit.count) + " by " + Describe(limit.order, ordering.keys) +
                  (ordering.group_keys.empty() ? "" : ", for each " + ToString(ordering.group_keys)));
    } else {
      AddLine(lines["Top-N Above"], std::to_string(ordering.boundary->count()) + " by " +
                                        Describe(ordering.boundary->order(), ordering.keys));
    }
  }
  for (const JoinFilterDemand& filter : data.join_filters) {
    AddLine(lines["Join Filters"], ToString(filter.keys));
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
