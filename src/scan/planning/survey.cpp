#include "scan/planning/survey.hpp"

#include <algorithm>
#include <utility>

#include "prune/boundary.hpp"
#include "prune/judge.hpp"
#include "scan/skip/file_pruner.hpp"
#include "scan/top_n/ranked_zones.hpp"

namespace winnow {
namespace {

ZoneRank RankZone(const ScanContext& context, const Zone& zone, const SatisfiedFilters& satisfied, uint64_t rows) {
  ZoneRank rank{.counted_rows = context.IsFullMatch(satisfied) ? rows : 0, .bounds = {}};
  if (const auto& top_n = context.request().top_n) {
    for (const size_t column : top_n->columns) {
      rank.bounds.push_back(context.WithComputed(zone).Bounds(column).Proven());
    }
  }
  return rank;
}

void Absorb(const SurveyedZone& next, SurveyedZone& zone) {
  zone.row_groups.end = next.row_groups.end;
  zone.rank.counted_rows += next.rank.counted_rows;
  for (size_t key = 0; key < zone.rank.bounds.size(); ++key) {
    zone.rank.bounds[key].Widen(next.rank.bounds[key]);
  }
}

void SurveyRowGroups(ScanContext& context, size_t file, const SatisfiedFilters& satisfied, size_t max_zones,
                     std::vector<SurveyedZone>& zones) {
  const PrunedFile pruned = OpenAndPrune(context, file, satisfied);
  if (pruned.is_left_to_host) {
    zones.push_back({.file = file, .is_left_to_host = true});
  }
  const size_t min_per_zone = (pruned.tasks.size() + max_zones - 1) / max_zones;
  for (size_t i = 0; i < pruned.tasks.size(); ++i) {
    const RowGroupTask& task = pruned.tasks[i];
    const auto row_group = static_cast<uint32_t>(task.row_group);
    SurveyedZone zone{.file = file,
                      .row_groups = {.first = row_group, .end = row_group + 1},
                      .all_row_groups = static_cast<uint32_t>(task.file->footer().row_groups().size()),
                      .rank = RankZone(context, RowGroupZone(task), task.satisfied, task.rows())};
    if (i % min_per_zone != 0 || (i > 0 && !context.request().top_n && zones.back().row_groups.end == row_group)) {
      Absorb(zone, zones.back());
    } else {
      zones.push_back(std::move(zone));
    }
  }
}

void SurveyFile(ScanContext& context, size_t file, RowMatcher& matcher, size_t max_zones,
                std::vector<SurveyedZone>& zones) {
  const auto satisfied = JudgeUnopened(context, file, matcher);
  const FileInfo info = context.table.Info(file);
  if (satisfied && info.is_described()) {
    zones.push_back(
        {.file = file, .rank = RankZone(context, UnopenedZone(context, file), *satisfied, info.rows.value_or(0))});
  } else if (satisfied) {
    NamingFile(context.table.Path(file), [&] { SurveyRowGroups(context, file, *satisfied, max_zones, zones); });
  }
}

Key ProveBoundary(const TopN& top_n, const RuleSet& rules, std::span<const ZoneRank> zones, std::vector<Key> found) {
  std::vector<CountedZone> counted;
  for (const ZoneRank& zone : zones) {
    if (zone.counted_rows > 0 && rules.Has(Rule::kTopNCounted)) {
      counted.push_back({.worst = top_n.order.Worst(zone.bounds), .rows = zone.counted_rows});
    }
  }
  // The found rows may be among the counted ones, so the two must not be added up. They enter as one zone of N rows,
  // which suffices alone, and so the result is just the tighter of the two boundaries.
  RunningBoundary running(top_n.order, top_n.count);
  for (Key& key : found) {
    running.OfferRows(std::move(key), 1);
  }
  if (running.Update()) {
    counted.push_back({.worst = running.boundary(), .rows = top_n.count});
  }
  return CountedBoundary(top_n.order, std::move(counted), top_n.count);
}

}  // namespace

std::vector<SurveyedZone> Survey(ScanContext& context, size_t max_per_file) {
  RowMatcher matcher(context);
  std::vector<SurveyedZone> zones;
  const auto survey = [&](FileRange files) {
    for (size_t file = files.first; file < files.end; ++file) {
      context.host.CheckInterrupt();
      SurveyFile(context, file, matcher, max_per_file, zones);
    }
  };
  const auto& top_n = context.request().top_n;
  RankedZones manifests;
  std::optional<Ranking> ranking;
  if (top_n && context.Uses(Rule::kTopNOrder)) {
    const auto boundary =
        std::make_shared<SharedBoundary>(top_n->order, top_n->count, top_n->keeps_ties, Rule::kTopNCounted);
    manifests.AddManifests(
        ranking.emplace(context, std::vector<Feedback>{{.boundary = boundary, .columns = top_n->columns}}));
  }
  if (!top_n || !ranking || manifests.zones.empty()) {
    context.ListAllFiles();
    survey({.end = context.table.file_count()});
    return zones;
  }
  // It lists the best manifests until the row counts of their files rule out the others.
  auto best_first = OrderForVisit(manifests.All(), *ranking);
  for (size_t listed = 0; !best_first.empty();) {
    const std::vector<size_t> best = TakeBestManifests(best_first, listed, *ranking);
    listed += best.size();
    survey(context.ListFiles(best));
    std::vector<ZoneRank> ranks(zones.size());
    std::ranges::transform(zones, ranks.begin(), &SurveyedZone::rank);
    if (const Key key = ProveBoundary(*top_n, context.request().rules, ranks, {}); !key.empty()) {
      ranking->ordering(0).boundary->SetCounted(key);
    }
  }
  return zones;
}

CandidateZones RankZones(const TopN& top_n, const RuleSet& rules, std::span<const ZoneRank> zones,
                         std::vector<Key> found) {
  CandidateZones candidates{.boundary = ProveBoundary(top_n, rules, zones, std::move(found)), .zones = {}};
  // The rows that set the boundary have yet to be delivered, so ties stay.
  const Predicate may_win =
      candidates.boundary.empty() ? Predicate() : top_n.order.BetterThan(candidates.boundary, /*or_equal=*/true);
  std::vector<Key> best_keys(zones.size());
  for (size_t i = 0; i < zones.size(); ++i) {
    if (Judge(may_win, KeyZone(zones[i].bounds)) != Verdict::kNone) {
      candidates.zones.push_back(i);
      best_keys[i] = top_n.order.LikelyBestKey(zones[i].bounds);
    }
  }
  if (rules.Has(Rule::kTopNOrder)) {
    std::ranges::sort(candidates.zones, [&](size_t a, size_t b) {
      if (best_keys[a] != best_keys[b]) {
        return top_n.order.HasBetterBest(best_keys[a], best_keys[b]);
      }
      return top_n.order[0].descending ? b < a : a < b;
    });
  }
  return candidates;
}

}  // namespace winnow
