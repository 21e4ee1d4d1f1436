#include "scan/top_n/ranked_zones.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <unordered_set>
#include <utility>

namespace winnow {
namespace {

std::pair<size_t, size_t> FileAndRowGroup(const RankedZone* zone) { return {zone->number, zone->task.row_group}; }

std::vector<const RankedZone*> SortBestFirst(const std::vector<const RankedZone*>& zones, const Ranking& ranking,
                                             size_t ordering) {
  const SortOrder& order = ranking.order(ordering);
  std::vector<std::pair<Key, const RankedZone*>> ranked;
  ranked.reserve(zones.size());
  for (const RankedZone* zone : zones) {
    ranked.emplace_back(order.LikelyBestKey(ranking.Part(zone->bounds, ordering)), zone);
  }
  std::ranges::sort(ranked, [&](const auto& a, const auto& b) {
    if (a.first != b.first) {
      return order.HasBetterBest(a.first, b.first);
    }
    // On a tie, the zone that is already open goes first, as its rows may rule out the other.
    if (a.second->level != b.second->level) {
      return a.second->level < b.second->level;
    }
    // Among equals, such as zones with no bounds, a descending key is likelier to be best at the table's end.
    return order[0].descending ? FileAndRowGroup(b.second) < FileAndRowGroup(a.second)
                               : FileAndRowGroup(a.second) < FileAndRowGroup(b.second);
  });
  std::vector<const RankedZone*> sorted(ranked.size());
  std::ranges::transform(ranked, sorted.begin(), [](const auto& entry) { return entry.second; });
  return sorted;
}

/// Gives each group its best zone, then each its second best, and so on. A thread then seldom starts on a zone that the
/// one before it is about to rule out. It takes some groups at a time, so that skips show early whether it pays.
void TakeTurnsByGroup(std::vector<const RankedZone*>& best_first, const Ranking& ranking) {
  constexpr size_t kGroupsAtOnce = 64;
  struct Group {
    size_t number = 0;
    size_t zones = 0;
  };
  // A group is known by the keys that are constant in a zone.
  std::map<std::vector<std::optional<Cell>>, Group> groups;
  std::vector<std::tuple<size_t, size_t, size_t, const RankedZone*>> turns;
  turns.reserve(best_first.size());
  for (const RankedZone* zone : best_first) {
    std::vector<std::optional<Cell>> constants;
    for (const ColumnBounds& bounds : ranking.GroupPart(zone->bounds)) {
      constants.emplace_back(bounds.is_constant() ? std::optional(bounds.lower) : std::nullopt);
    }
    Group& group = groups.try_emplace(std::move(constants), Group{.number = groups.size()}).first->second;
    turns.emplace_back(group.number / kGroupsAtOnce, group.zones++, group.number, zone);
  }
  std::ranges::sort(turns);
  std::ranges::transform(turns, best_first.begin(), [](const auto& turn) { return std::get<3>(turn); });
}

}  // namespace

void RankedZone::Skip(ScanContext& context, Rule rule) const {
  switch (level) {
    case Level::kRowGroup:
      task.Skip(rule);
      break;
    case Level::kFile:
      context.SkipFile(number, rule, rows);
      break;
    case Level::kManifest:
      context.counters.By(rule).files += manifest_files;
      break;
  }
}

bool RankedZone::SkipIfBeyond(const Ranking& ranking) const {
  const auto [verdict, boundary] = ranking.Judge(bounds);
  if (verdict != Verdict::kNone) {
    return false;
  }
  Skip(ranking.context(), boundary->rule);
  return true;
}

void RankedZones::Add(const Ranking& ranking, size_t file, PrunedFile pruned) {
  if (pruned.is_left_to_host) {
    host_files.push_back(file);
  }
  for (RowGroupTask& task : pruned.tasks) {
    auto bounds = NamingFile(task.file->path(), [&] { return ranking.BoundsIn(RowGroupZone(task)); });
    zones.push_back({.number = file, .rows = task.rows(), .task = std::move(task), .bounds = std::move(bounds)});
  }
}

void RankedZones::AddUnopened(const Ranking& ranking, size_t file, RowMatcher& matcher) {
  ScanContext& context = ranking.context();
  if (const auto satisfied = JudgeUnopened(context, file, matcher)) {
    zones.push_back({.level = RankedZone::Level::kFile,
                     .number = file,
                     .rows = context.table.Info(file).rows.value_or(0),
                     .task = {.file = nullptr, .satisfied = *satisfied},
                     .bounds = ranking.BoundsIn(UnopenedZone(context, file))});
  }
}

void RankedZones::AddManifests(const Ranking& ranking) {
  const ScanContext& context = ranking.context();
  std::vector<RankedZone> manifests;
  for (const auto& [number, files] : context.table.UnlistedManifests()) {
    manifests.push_back({.level = RankedZone::Level::kManifest,
                         .number = number,
                         .task = {},
                         .bounds = ranking.BoundsIn(ManifestZone(context, number)),
                         .manifest_files = files});
  }
  for (size_t ordering = 0; ordering < ranking.ordering_count(); ++ordering) {
    const auto has_bounds = [&](const RankedZone& zone) {
      return !ranking.order(ordering).LikelyBestKey(ranking.Part(zone.bounds, ordering)).empty();
    };
    if (std::ranges::none_of(manifests, has_bounds)) {
      return;
    }
  }
  std::ranges::move(manifests, std::back_inserter(zones));
}

void RankedZones::Append(RankedZones more) {
  std::ranges::move(more.zones, std::back_inserter(zones));
  std::ranges::copy(more.host_files, std::back_inserter(host_files));
}

std::deque<const RankedZone*> RankedZones::All() const {
  std::deque<const RankedZone*> all;
  for (const RankedZone& zone : zones) {
    all.push_back(&zone);
  }
  return all;
}

std::vector<size_t> TakeBestManifests(std::deque<const RankedZone*>& zones, size_t listed, const Ranking& ranking) {
  std::vector<size_t> taken;
  std::deque<const RankedZone*> left;
  for (const RankedZone* zone : zones) {
    if (!zone->is_manifest() || taken.size() >= std::max<size_t>(1, listed / 2)) {
      left.push_back(zone);
    } else if (!zone->SkipIfBeyond(ranking)) {
      taken.push_back(zone->number);
    }
  }
  zones = std::move(left);
  std::ranges::sort(taken);
  return taken;
}

std::deque<const RankedZone*> OrderForVisit(const std::deque<const RankedZone*>& zones, const Ranking& ranking) {
  std::vector<const RankedZone*> left;
  std::ranges::copy_if(zones, std::back_inserter(left),
                       [&](const RankedZone* zone) { return !zone->SkipIfBeyond(ranking); });
  if (!ranking.context().Uses(Rule::kTopNOrder)) {
    std::ranges::sort(left, {}, FileAndRowGroup);
    return {left.begin(), left.end()};
  }
  std::vector<std::vector<const RankedZone*>> by_ordering(ranking.ordering_count());
  for (size_t ordering = 0; ordering < ranking.ordering_count(); ++ordering) {
    by_ordering[ordering] = SortBestFirst(left, ranking, ordering);
    if (ranking.has_groups()) {
      TakeTurnsByGroup(by_ordering[ordering], ranking);
    }
  }
  std::deque<const RankedZone*> order;
  std::unordered_set<const RankedZone*> is_listed;
  for (size_t rank = 0; rank < left.size(); ++rank) {
    for (const auto& sorted : by_ordering) {
      if (by_ordering.size() == 1 || is_listed.insert(sorted[rank]).second) {
        order.push_back(sorted[rank]);
      }
    }
  }
  return order;
}

}  // namespace winnow
