#include "scan/shared_boundary.hpp"

#include <utility>

namespace winnow {
namespace {

/// The keys are kept outside the host's memory limit, at about 100 bytes each.
constexpr uint64_t kMostKeys = 250'000;

}  // namespace

SharedBoundary::SharedBoundary(const ScanContext& context, const TopN& top_n)
    : top_n_(top_n),
      storage_(StorageOf(context.request().columns[top_n.key.column].type)),
      is_running_(context.Uses(Rule::kTopNBoundary) && top_n.count <= kMostKeys),
      running_(top_n.key, top_n.count) {}

std::shared_ptr<const Cutoff> SharedBoundary::Current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

void SharedBoundary::SetCounted(const KeyValue& value) {
  const std::scoped_lock lock(mutex_);
  Publish(value, Rule::kTopNCounted);
}

void SharedBoundary::Offer(std::vector<KeyValue> keys) {
  const std::scoped_lock lock(mutex_);
  // Only keys within the counted boundary are offered, so the running one is never the looser.
  if (running_.Offer(std::move(keys))) {
    Publish(running_.boundary().value, Rule::kTopNBoundary);
  }
}

void SharedBoundary::Settle() {
  const std::scoped_lock lock(mutex_);
  if (running_.Settle()) {
    Publish(running_.boundary().value, Rule::kTopNBoundary);
  }
}

void SharedBoundary::Publish(const KeyValue& value, Rule rule) {
  // Once N rows at or within the boundary are in hand, one more that only ties with it is not needed.
  const bool are_rows_in_hand = rule == Rule::kTopNBoundary;
  const SortKey& key = top_n_.key;
  const ColumnTest may_win = key.BetterThan(value, /*or_equal=*/!are_rows_in_hand || top_n_.keeps_ties);
  current_ = std::make_shared<const Cutoff>(Cutoff{
      .value = value,
      .rule = rule,
      .may_win = may_win,
      .may_win_filter = {may_win, storage_},
      .may_tighten = {key.BetterThan(value, /*or_equal=*/!are_rows_in_hand), storage_},
      .is_within = {key.BetterThan(value, /*or_equal=*/true), storage_},
  });
}

}  // namespace winnow
