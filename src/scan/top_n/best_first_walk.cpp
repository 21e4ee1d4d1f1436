#include "scan/top_n/best_first_walk.hpp"

#include <algorithm>
#include <utility>

namespace winnow {

BestFirstWalk::BestFirstWalk(RowGroupReader& reader, const Ranking& ranking, std::span<const size_t> key_columns)
    : reader_(reader), ranking_(ranking), key_columns_(key_columns), spans_(PrunePages(reader, &ranking)) {
  // While a group limit is paused, all rows go on to be sorted or grouped, which is faster in file order.
  if (!reader.context().Uses(Rule::kTopNOrder) || ranking.is_paused()) {
    return;
  }
  // Rows mostly lie in the order in which they came, so for a descending key the last are likely the best.
  const SortOrder& order = ranking.order();
  backwards_ = order[0].descending;
  std::vector<std::pair<Key, Span>> ranked;
  ranked.reserve(spans_.size());
  for (Span& span : spans_) {
    ranked.emplace_back(order.LikelyBestKey(ranking.Part(span.key_bounds, 0)), std::move(span));
  }
  if (backwards_) {
    std::ranges::reverse(ranked);
  }
  std::ranges::stable_sort(ranked, [&](const auto& a, const auto& b) { return order.HasBetterBest(a.first, b.first); });
  std::ranges::transform(ranked, spans_.begin(), [](auto& entry) { return std::move(entry.second); });
}

RowSet BestFirstWalk::Next(RowMatcher& matcher) {
  const Span& span = spans_[span_];
  auto [verdict, boundary] = ranking_.Judge(bounds_ = span.key_bounds);
  boundary_ = std::move(boundary);
  if (verdict == Verdict::kNone) {
    const RowGroupTask& task = reader_.task();
    task.file->CountPagesAsSkipped(task.row_group, boundary_->rule, span.rows.size() - taken_, taken_ == 0);
    taken_ = 0;
    ++span_;
    return {};
  }
  reader_.SetHorizon(backwards_ ? 0 : span.rows.end);
  const RowRange batch = TakeBatch();
  reader_.KeepOnly(batch);
  const bool cuts = verdict == Verdict::kSome && !key_columns_.empty();
  return matcher.Match(reader_, batch, span.satisfied, cuts ? boundary_.get() : nullptr, key_columns_);
}

RowRange BestFirstWalk::TakeBatch() {
  const RowRange rows = spans_[span_].rows;
  const uint32_t size = std::min<uint32_t>(rows.size() - taken_, kBatchRows);
  const uint32_t first = backwards_ ? rows.end - taken_ - size : rows.first + taken_;
  taken_ += size;
  if (taken_ == rows.size()) {
    taken_ = 0;
    ++span_;
  }
  return {.first = first, .end = first + size};
}

}  // namespace winnow
