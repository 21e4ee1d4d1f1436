#include "scan/top_n/ranking.hpp"

#include <algorithm>
#include <utility>

#include "prune/judge.hpp"

namespace winnow {

Ranking::Ranking(ScanContext& context, std::vector<Feedback> orderings)
    : context_(context), orderings_(std::move(orderings)) {
  for (const Feedback& ordering : orderings_) {
    first_columns_.push_back(columns_.size());
    columns_.insert(columns_.end(), ordering.columns.begin(), ordering.columns.end());
    if (ordering.groups) {
      zone_boundaries_.push_back(std::make_shared<ZoneBoundaries>(context, ordering));
    }
  }
  if (has_groups()) {
    columns_.insert(columns_.end(), orderings_[0].group_columns.begin(), orderings_[0].group_columns.end());
    row_group_boundaries_.resize(orderings_.size());
    rows_reported_ = std::make_shared<Counter>();
  }
}

std::vector<ColumnBounds> Ranking::BoundsIn(const Zone& zone) const {
  std::vector<ColumnBounds> bounds;
  bounds.reserve(columns_.size());
  for (const size_t column : columns_) {
    bounds.push_back(context_.WithComputed(zone).Bounds(column));
    const bool takes_doubtful =
        orderings_[0].takes_doubtful_bounds && bounds.size() == 1 && !context_.request().columns[column].is_computed();
    if (bounds.back().is_doubtful && !takes_doubtful) {
      bounds.back() = {};
    }
  }
  return bounds;
}

std::shared_ptr<const Boundary> Ranking::FindBoundary(size_t ordering, KeyBounds bounds) const {
  if (!has_groups()) {
    return orderings_[ordering].boundary->Current();
  }
  const auto own = zone_boundaries_[ordering]->FindByBounds(GroupPart(bounds));
  return own ? own : row_group_boundaries_[ordering];
}

Ranking Ranking::NarrowToRowGroup(RowGroupReader& reader) const {
  Ranking within = *this;
  if (!has_groups()) {
    return within;
  }
  const auto bounds = BoundsIn(RowGroupZone(reader.task()));
  for (size_t ordering = 0; ordering < orderings_.size(); ++ordering) {
    const auto by_bounds = FindBoundary(ordering, bounds);
    const bool is_decided = by_bounds || orderings_[ordering].groups->throttle().is_paused();
    within.row_group_boundaries_[ordering] =
        is_decided ? by_bounds : zone_boundaries_[ordering]->FindByDictionaries(reader);
  }
  return within;
}

bool Ranking::is_paused() const {
  return has_groups() && std::ranges::all_of(orderings_, [](const Feedback& ordering) {
           return ordering.groups->throttle().is_paused();
         });
}

void Ranking::ReportSpared() const {
  if (has_groups()) {
    const uint64_t spared = context_.counters.By(Rule::kGroupBoundary).rows;
    const auto since = static_cast<int64_t>(spared - rows_reported_->exchange(spared));
    for (const Feedback& ordering : orderings_) {
      ordering.groups->throttle().NoteSpared(since);
    }
  }
}

Ranking::Standing Ranking::Judge(KeyBounds bounds) const {
  if (ignores_boundaries_) {
    return {};
  }
  Standing standing{.verdict = Verdict::kNone};
  for (size_t ordering = 0; ordering < orderings_.size(); ++ordering) {
    standing.boundary = FindBoundary(ordering, bounds);
    const Verdict verdict =
        standing.boundary ? winnow::Judge(standing.boundary->may_win, KeyZone(Part(bounds, ordering))) : Verdict::kAll;
    // A row is wanted if any ordering wants it, and the verdicts ascend from "none" to "all".
    standing.verdict = std::max(standing.verdict, verdict);
  }
  if (orderings_.size() > 1 && standing.verdict != Verdict::kNone) {
    standing.boundary = nullptr;
  }
  return standing;
}

}  // namespace winnow
