#include "scan/ranking.hpp"

#include <algorithm>
#include <utility>

#include "prune/judge.hpp"

namespace winnow {

Ranking::Ranking(const ScanContext& context, std::vector<Feedback> goals)
    : context_(context), goals_(std::move(goals)) {
  for (const Feedback& goal : goals_) {
    first_columns_.push_back(columns_.size());
    columns_.insert(columns_.end(), goal.columns.begin(), goal.columns.end());
  }
}

std::vector<ColumnBounds> Ranking::BoundsIn(const Zone& zone) const {
  std::vector<ColumnBounds> bounds;
  bounds.reserve(columns_.size());
  for (const size_t column : columns_) {
    bounds.push_back(context_.WithComputed(zone).Bounds(column));
  }
  return bounds;
}

Ranking::Standing Ranking::Judge(KeyBounds bounds) const {
  if (ignores_boundaries_) {
    return {};
  }
  Standing standing{.verdict = Verdict::kNone};
  for (size_t goal = 0; goal < goals_.size(); ++goal) {
    standing.cutoff = goals_[goal].boundary->Current();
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
