#include "scan/planning/sort_estimate.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "prune/runs.hpp"
#include "scan/skip/file_opener.hpp"
#include "scan/top_n/top_n_search.hpp"

namespace winnow {
namespace {

/// Whether a row group says that it is in this order, or wholly in its reverse. A constant key may be left out.
bool DeclaresOrder(const RankedZone& zone, const TopN& top_n) {
  const RowGroupTask& task = zone.task;
  const auto& declared = task.file->footer().row_groups()[task.row_group].sorted_by;
  size_t next = 0;
  std::optional<bool> is_reversed;
  for (size_t key = 0; key < top_n.columns.size(); ++key) {
    const parquet::ColumnPlan& plan = task.file->plan(top_n.columns[key]);
    if (next < declared.size() && plan.is_leaf() && plan.field->leaf == declared[next].leaf) {
      const bool differs = declared[next++].descending != top_n.order[key].descending;
      if (is_reversed.value_or(differs) != differs) {
        return false;
      }
      is_reversed = differs;
    } else if (!zone.bounds[key].is_constant()) {
      return false;
    }
  }
  return next > 0;
}

}  // namespace

SortEstimate SortEstimate::Of(const ScanRequest& request, const ScanEnvironment& environment, bool only_if_declared) {
  if (!request.top_n) {
    return {};
  }
  const TopN& top_n = *request.top_n;
  ScanContext context(request, environment);
  context.ListAllFiles();
  const TopNSearch search(context, top_n);
  RowMatcher matcher(context);
  SortEstimate estimate{.is_possible = true, .is_declared = true};
  FileOpener opener(context, OpenAndPrune);
  RankedZones found;
  for (size_t file = 0; file < context.table.file_count(); ++file) {
    context.host.CheckInterrupt();
    RankedZones more;
    more.Add(search.ranking(), file, opener.Prune(file, matcher));
    estimate.is_declared &=
        std::ranges::all_of(more.zones, [&](const RankedZone& zone) { return DeclaresOrder(zone, top_n); });
    if (!more.host_files.empty() || (only_if_declared && !estimate.is_declared)) {
      return {};
    }
    found.Append(std::move(more));
  }

  std::vector<KeyBounds> bounds(found.zones.size());
  std::ranges::transform(found.zones, bounds.begin(), &RankedZone::bounds);
  for (const std::vector<size_t>& run : CutIntoRuns(top_n.order, bounds)) {
    uint64_t rows = 0;
    for (const size_t zone : run) {
      rows += found.zones[zone].task.rows();
    }
    ++estimate.runs;
    estimate.rows += rows;
    estimate.rows_of_largest_run = std::max(estimate.rows_of_largest_run, rows);
  }
  estimate.is_declared &= estimate.runs == found.zones.size();
  return estimate;
}

}  // namespace winnow
