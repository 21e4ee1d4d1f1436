#include "scan/schedule/ranked_schedule.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "scan/prefetch/fetch_plan.hpp"

namespace winnow {
namespace {

/// A sorted scan's runs are cut from the bounds of all row groups, so it needs every footer.
bool IsSortedScan(const ScanContext& context) { return context.request().top_n && context.request().top_n->is_sorted; }

/// Whether the first key of each order has one value in a file, as a Hive key has.
bool StartsWithFileConstants(const ScanRequest& request) {
  const auto is_constant = [&](size_t column) { return request.columns[column].is_file_constant(); };
  const auto starts_so = [&](const std::vector<size_t>& keys) {
    return !keys.empty() &&
           (is_constant(keys[0]) || (request.columns[keys[0]].is_computed() &&
                                     std::ranges::all_of(request.columns[keys[0]].inputs, is_constant)));
  };
  return request.top_n ? starts_so(request.top_n->columns)
                       : std::ranges::all_of(request.feedback, [&](const Feedback& each) {
                           return !each.groups && starts_so(each.columns);
                         });
}

}  // namespace

void RankedSchedule::ListFirstFiles(const Ranking& ranking) {
  ranks_by_names_ = context_.read_ahead() != nullptr && !IsSortedScan(context_) && !context_.request().offset &&
                    context_.Uses(Rule::kTopNOrder) && context_.Uses(Rule::kPartitionValues) &&
                    StartsWithFileConstants(context_.request());
  RankedZones manifests;
  if (!IsSortedScan(context_) && !context_.request().offset && context_.Uses(Rule::kTopNOrder)) {
    manifests.AddManifests(ranking);
  }
  if (manifests.zones.empty()) {
    context_.ListAllFiles();
  } else {
    auto best_first = OrderForVisit(manifests.All(), ranking);
    const std::vector<size_t> best = TakeBestManifests(best_first, 0, ranking);
    manifests_listed_ = best.size();
    context_.ListFiles(best);
    std::ranges::transform(best_first, std::back_inserter(found_.zones), [](const RankedZone* zone) { return *zone; });
  }
  first_file_count_ = context_.table.file_count();
}

Assignment RankedSchedule::Next(RowMatcher& matcher, uint64_t last_batch) {
  std::unique_lock lock(mutex_);
  if (!has_failed_ && next_file_ < first_file_count_) {
    OpenFiles(lock, matcher);
    return {.kind = Assignment::Kind::kAskAgain};
  }
  job_ended_.wait(lock, [&] { return is_planned_ || running_jobs_ == 0; });
  if (has_failed_) {
    return {};
  }
  if (!std::exchange(is_planned_, true)) {
    if (context_.trace != nullptr && ranking().ordering_count() == 1) {
      context_.trace->SetBoundary(ranking().ordering(0).boundary);
    }
    Plan();
    job_ended_.notify_all();
  }
  if (!found_.host_files.empty()) {
    return {.kind = Assignment::Kind::kHostFile, .file = PopFront(found_.host_files), .batch = NewBatch()};
  }
  return NextOfPlan(lock, matcher, last_batch);
}

bool RankedSchedule::HasCandidate(std::deque<const RankedZone*>& zones) const {
  while (!zones.empty() && zones.front()->SkipIfBeyond(ranking())) {
    zones.pop_front();
  }
  return !zones.empty();
}

size_t RankedSchedule::CountToFetchEarly(size_t ended) const {
  return context_.read_ahead() == nullptr ? 0 : std::min(ended / 2, ReadAhead::kMaxAhead);
}

void RankedSchedule::FetchFirst(const std::deque<const RankedZone*>& zones, size_t count) const {
  for (size_t i = 0; i < std::min(count, zones.size()); ++i) {
    if (zones[i]->is_row_group() && ranking().Judge(zones[i]->bounds).verdict != Verdict::kNone) {
      FetchEarly(zones[i]->task);
    }
  }
}

bool RankedSchedule::OpenFirst(std::unique_lock<std::mutex>& lock, std::deque<const RankedZone*>& zones,
                               RowMatcher& matcher) {
  if (zones.front()->is_manifest()) {
    return ListBestManifests(lock, zones, matcher);
  }
  if (!context_.table.Info(zones.front()->number).is_described()) {
    return OpenBestFiles(lock, zones);
  }
  const RankedZone& file = *PopFront(zones);
  RankedZones opened = RunUnlocked(lock, [&] {
    RankedZones row_groups;
    row_groups.Add(ranking(), file.number, OpenAndPrune(context_, file.number, file.task.satisfied));
    return row_groups;
  });
  return AddFirst(std::move(opened), zones);
}

bool RankedSchedule::OpenBestFiles(std::unique_lock<std::mutex>& lock, std::deque<const RankedZone*>& zones) {
  // Only their footers can rank the files that tie in the first key. Beyond those it takes as many as it has opened
  // before, so that a scan which needs them all takes few rounds.
  const bool has_further_keys = zones.front()->bounds.size() > ranking().ordering_count();
  std::vector<const RankedZone*> best{PopFront(zones)};
  while (HasCandidate(zones) && zones.front()->level == RankedZone::Level::kFile &&
         (best.size() < files_opened_late_ || (has_further_keys && zones.front()->bounds[0] == best[0]->bounds[0]))) {
    best.push_back(PopFront(zones));
  }
  files_opened_late_ += best.size();
  RankedZones opened = RunUnlocked(lock, [&] {
    std::vector<PrunedFile> pruned(best.size());
    RunTogether(context_.io_pool(), best.size(),
                [&](size_t i) { pruned[i] = OpenAndPrune(context_, best[i]->number, best[i]->task.satisfied); });
    RankedZones row_groups;
    for (size_t i = 0; i < best.size(); ++i) {
      row_groups.Add(ranking(), best[i]->number, std::move(pruned[i]));
    }
    return row_groups;
  });
  return AddFirst(std::move(opened), zones);
}

bool RankedSchedule::ListBestManifests(std::unique_lock<std::mutex>& lock, std::deque<const RankedZone*>& zones,
                                       RowMatcher& matcher) {
  const std::vector<size_t> best = TakeBestManifests(zones, manifests_listed_, ranking());
  manifests_listed_ += best.size();
  RankedZones listed = RunUnlocked(lock, [&] {
    RankedZones files;
    const auto [first, end] = context_.ListFiles(best);
    for (size_t file = first; file < end; ++file) {
      context_.host.CheckInterrupt();
      files.AddUnopened(ranking(), file, matcher);
    }
    return files;
  });
  const bool has_candidates = AddFirst(std::move(listed), zones);
  zones = OrderForVisit(zones, ranking());  // Other manifests may lie between the files of these.
  return has_candidates;
}

bool RankedSchedule::Pin(std::unique_lock<std::mutex>& lock, const RankedZone& zone,
                         std::deque<const RankedZone*>& zones) {
  ScanFile& file = *zone.task.file;
  if (file.is_pinned() || RunUnlocked(lock, [&] { return file.Pin(); })) {
    return true;
  }
  AddFirst(RunUnlocked(lock, [&] { return OpenSuccessor(zone); }), zones);
  return false;
}

RankedZones RankedSchedule::OpenSuccessor(const RankedZone& zone) {
  RankedZones row_groups;
  if (zone.task.file->ClaimSuccessor()) {
    row_groups.Add(ranking(), zone.number, OpenAndPin(context_, zone.number, context_.InitiallySatisfied(zone.number)));
  }
  return row_groups;
}

bool RankedSchedule::AddFirst(RankedZones opened, std::deque<const RankedZone*>& zones) {
  std::ranges::copy(opened.host_files, std::back_inserter(found_.host_files));
  const auto order = OrderForVisit(opened_.emplace_back(std::move(opened)).All(), ranking());
  zones.insert(zones.begin(), order.begin(), order.end());
  return !order.empty();
}

bool RankedSchedule::StaysUnopened(size_t file) const {
  return ranks_by_names_ ||
         (!IsSortedScan(context_) && context_.Uses(Rule::kFileBounds) && context_.table.Info(file).is_described());
}

void RankedSchedule::OpenFiles(std::unique_lock<std::mutex>& lock, RowMatcher& matcher) {
  const size_t files = first_file_count_;
  const size_t first = next_file_;
  // Taking several files at once saves locking, but a small table must still be spread over all the threads.
  const size_t end = next_file_ = std::min(files, first + std::clamp<size_t>(files / 32, 1, 32));
  found_.Append(RunUnlocked(lock, [&] {
    RankedZones found;
    for (size_t file = first; file < end; ++file) {
      context_.host.CheckInterrupt();
      if (StaysUnopened(file)) {
        found.AddUnopened(ranking(), file, matcher);
      } else {
        found.Add(ranking(), file, opener_.Prune(file, matcher));
      }
    }
    SkipEarly(found.zones);
    return found;
  }));
}

}  // namespace winnow
