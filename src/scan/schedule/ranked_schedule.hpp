#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include "scan/schedule/schedule.hpp"
#include "scan/skip/file_opener.hpp"
#include "scan/top_n/ranked_zones.hpp"

namespace winnow {

/// A schedule that has the threads judge all the files together, and only then decides what to read.
class RankedSchedule : public Schedule {
 public:
  Assignment Next(RowMatcher& matcher, uint64_t last_batch) final;

 protected:
  explicit RankedSchedule(ScanContext& context)
      : context_(context), opener_(context, OpenAndPrune, [this](size_t file) { return StaysUnopened(file); }) {}

  /// A subclass's constructor ends in this. If the table's manifests can be ranked, it lists only the best of them.
  void ListFirstFiles(const Ranking& ranking);

  virtual const Ranking& ranking() const = 0;
  /// Called without the lock on the zones of each few files, while they are still in the CPU's cache.
  virtual void SkipEarly(std::vector<RankedZone>& /*some*/) const {}
  /// Called once, with the lock held, when `found_` is complete.
  virtual void Plan() = 0;
  virtual Assignment NextOfPlan(std::unique_lock<std::mutex>& lock, RowMatcher& matcher, uint64_t last_batch) = 0;

  /// Never 0, which is the last batch of a thread that has had none.
  uint64_t NewBatch() { return ++batches_; }

  /// Skips the first zones for as long as they can't win, and says whether any are left.
  bool HasCandidate(std::deque<const RankedZone*>& zones) const;

  /// The more row groups have failed to settle the matter, the more of the next are asked of a remote store.
  size_t CountToFetchEarly(size_t ended) const;
  /// Asks for those of the first `count` zones that are row groups, and may still win.
  void FetchFirst(const std::deque<const RankedZone*>& zones, size_t count) const;

  /// Replaces the first zone, which is an unopened file or a manifest, by its parts. Returns whether any may win.
  bool OpenFirst(std::unique_lock<std::mutex>& lock, std::deque<const RankedZone*>& zones, RowMatcher& matcher);
  /// Comes before a row group is read. Returns false if its file has been replaced since its footer was judged. The
  /// row groups of the new version are then the first of `zones`.
  bool Pin(std::unique_lock<std::mutex>& lock, const RankedZone& zone, std::deque<const RankedZone*>& zones);
  /// The row groups of the file that has replaced this zone's, unless they have been asked for before.
  RankedZones OpenSuccessor(const RankedZone& zone);
  /// Puts those of some row groups that may win at the front of `zones`. Returns whether there were any.
  bool AddFirst(RankedZones opened, std::deque<const RankedZone*>& zones);

  template <class T>
  static T PopFront(std::deque<T>& queue) {
    T front = std::move(queue.front());
    queue.pop_front();
    return front;
  }

  ScanContext& context_;
  RankedZones found_;

 private:
  /// Adds what is left of the next few files to `found_`.
  void OpenFiles(std::unique_lock<std::mutex>& lock, RowMatcher& matcher);

  /// Whether a file is ranked as a whole, by what the table says of it, so that its footer may never be read.
  bool StaysUnopened(size_t file) const;
  bool ListBestManifests(std::unique_lock<std::mutex>& lock, std::deque<const RankedZone*>& zones, RowMatcher& matcher);

  FileOpener opener_;
  size_t first_file_count_ = 0;  ///< The files that are judged before `Plan`. Later ones come from `ListBestManifests`.
  size_t manifests_listed_ = 0;
  std::deque<RankedZones> opened_;  ///< Owns the zones that `AddFirst` has listed.
  size_t next_file_ = 0;
  bool is_planned_ = false;
  uint64_t batches_ = 0;
};

}  // namespace winnow
