#include "duckdb/report/explain.hpp"

#include <algorithm>

#include "duckdb/errors.hpp"
#include "duckdb/tables/table_source.hpp"

namespace winnow::host {
namespace {

/// Whether a rule that works while the scan runs has anything to work on.
bool HasWork(Rule rule, const ScanBindData& data) {
  const bool is_ranked = data.top_n || !data.feedback.empty();
  const bool is_filtered = data.has_filters || !data.join_filters.empty() || !data.hints.empty();
  switch (rule) {
    case Rule::kTopNCounted:
    case Rule::kTopNBoundary:
      return data.top_n && data.top_n->count != TopN::kAllRows;
    case Rule::kTopNOrder:
      return is_ranked;
    case Rule::kTopNFurtherKeys:
      return (data.top_n && data.top_n->keys.size() > 1) ||
             (!data.feedback.empty() && data.feedback[0].keys.size() > 1);
    case Rule::kManifestBounds:
      return data.table && (is_filtered || is_ranked);
    case Rule::kBucketHash:
      return data.table && is_filtered;
    case Rule::kSystemTablePushdown:
    case Rule::kDeleteBounds:
    // These only lend bounds to the others, or depend on what a filter says.
    case Rule::kTimeRanges:
    case Rule::kPiecewiseRanges:
    case Rule::kHostRanges:
    case Rule::kElementBounds:
    case Rule::kShreddedBounds:
    case Rule::kGeometryBoxes:
    case Rule::kCastBounds:
    case Rule::kTextSearch:
    case Rule::kElementFilter:
      return false;
    case Rule::kIndexCatalog:
      return data.index != nullptr;
    case Rule::kIndexKeys:
      return data.index && is_filtered && data.index->Has(&index::Definition::keys);
    case Rule::kIndexWords:
      return data.index && is_filtered && data.index->Has(&index::Definition::words);
    case Rule::kIndexTotals:
      return data.index && data.aggregation && data.index->Has(&index::Definition::totals);
    case Rule::kPartitionFolders:
      return data.tree && data.has_filters;
    case Rule::kLimit:
      return data.limit.has_value();
    case Rule::kLimitFullMatchFirst:
      return data.limit && data.limit->any_order;
    case Rule::kHostHints:
      return data.has_filters && !data.top_n && !data.limit;
    default:
      return is_filtered || is_ranked;
  }
}

bool Applies(const RuleInfo& info, const ScanBindData& data) {
  return info.stage == RuleInfo::kPlan ? std::ranges::count(data.applied_rules, info.rule) > 0
                                       : HasWork(info.rule, data);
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

void DescribeFeedback(const ScanBindData& data, db::InsertionOrderPreservingMap<std::string>& lines) {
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
}

}  // namespace

db::InsertionOrderPreservingMap<std::string> Explain(const ScanBindData& data) {
  db::InsertionOrderPreservingMap<std::string> lines;
  lines["Reader"] = "Winnow";
  if (data.table) {
    lines[data.table->format().title + " Table"] = data.source;
    const auto snapshot = data.table->snapshot->id();
    lines["Snapshot"] = snapshot ? std::to_string(*snapshot) : "none";
  } else if (data.tree) {
    lines["Folders"] = std::to_string(data.tree->folders()->files.size());
  } else {
    lines["Files"] = std::to_string(data.list->files.size());
  }
  if (data.index) {
    lines["Index"] = AsValidText(data.index->location.folder);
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
  DescribeFeedback(data, lines);
  for (const JoinFilterDemand& filter : data.join_filters) {
    AddLine(lines["Join Filters"], ToString(filter.keys));
  }
  for (const RuleHint& hint : data.hints) {
    AddLine(lines["Hints"], hint.condition.expression->ToString());
  }
  if (data.limit) {
    lines["Limit"] = std::to_string(data.limit->count);
  }
  for (const RuleInfo& info : kRules) {
    if (data.settings.rules.Has(info.rule) && Applies(info, data)) {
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
