#include "scan/top_n/ranking.hpp"

#include <algorithm>
#include <utility>

#include "prune/judge.hpp"

namespace winnow {

Ranking::Ranking(ScanContext& context, std::vector<Feedback> goals) : context_(context), goals_(std::move(goals)) {
  for (const Feedback& goal : goals_) {
    first_columns_.push_back(columns_.size());
    columns_.insert(columns_.end(), goal.columns.begin(), goal.columns.end());
    if (goal.groups) {
      group_cutoffs_.push_back(std::make_shared<GroupCutoffs>(context, goal));
    }
  }
  if (has_groups()) {
    columns_.insert(columns_.end(), goals_[0].group_columns.begin(), goals_[0].group_columns.end());
    row_group_cutoffs_.resize(goals_.size());
    rows_reported_ = std::make_shared<Counter>();
  }
}

std::vector<ColumnBounds> Ranking::BoundsIn(const Zone& zone) const {
  std::vector<ColumnBounds> bounds;
  bounds.reserve(columns_.size());
  for (const size_t column : columns_) {
    bounds.push_back(context_.WithComputed(zone).Bounds(column));
    if (bounds.back().is_doubtful && !goals_[0].takes_doubtful_bounds) {
      bounds.back() = {};
    }
  }
  return bounds;
}

std::shared_ptr<const Cutoff> Ranking::CutoffOf(size_t goal, KeyBounds bounds) const {
  if (!has_groups()) {
    return goals_[goal].boundary->Current();
  }
  const auto own = group_cutoffs_[goal]->ByBounds(GroupPart(bounds));
  return own ? own : row_group_cutoffs_[goal];
}

Ranking Ranking::Within(RowGroupReader& reader) const {
  Ranking within = *this;
  if (!has_groups()) {
    return within;
  }
  const auto bounds = BoundsIn(RowGroupZone(reader.task()));
  for (size_t goal = 0; goal < goals_.size(); ++goal) {
    const auto by_bounds = CutoffOf(goal, bounds);
    const bool is_settled = by_bounds || goals_[goal].groups->trial().is_resting();
    within.row_group_cutoffs_[goal] = is_settled ? by_bounds : group_cutoffs_[goal]->ByDictionaries(reader);
  }
  return within;
}

bool Ranking::is_resting() const {
  return has_groups() &&
         std::ranges::all_of(goals_, [](const Feedback& goal) { return goal.groups->trial().is_resting(); });
}

void Ranking::ReportSpared() const {
  if (has_groups()) {
    const uint64_t spared = context_.counters.By(Rule::kGroupBoundary).rows;
    const auto since = static_cast<int64_t>(spared - rows_reported_->exchange(spared));
    for (const Feedback& goal : goals_) {
      goal.groups->trial().NoteSpared(since);
    }
  }
}

Ranking::Standing Ranking::Judge(KeyBounds bounds) const {
  if (ignores_boundaries_) {
    return {};
  }
  Standing standing{.verdict = Verdict::kNone};
  for (size_t goal = 0; goal < goals_.size(); ++goal) {
    standing.cutoff = CutoffOf(goal, bounds);
    const Verdict verdict =
        standing.cutoff ? winnow::Judge(standing.cutoff->may_win, KeyZone(Part(bounds, goal))) : Verdict::kAll;
    standing.verdict = std::max(standing.verdict, verdict);
  }
  if (goals_.size() > 1 && standing.verdict != Verdict::kNone) {
    standing.cutoff = nullptr;
  }
  return standing;
}

}  // namespace winnow
