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

/// The base of the schedules that read zones best first. The threads first judge all the listed files together, and
/// only then does the subclass plan what to read. A zone may be a row group, an unopened file or an unlisted manifest.
///
/// The protected functions that take a lock need it held, and may release it while they read.
class RankedSchedule : public Schedule {
 public:
  Assignment Next(RowMatcher& matcher, uint64_t last_batch) final;

 protected:
  explicit RankedSchedule(ScanContext& context)
      : context_(context), opener_(context, OpenAndPrune, [this](size_t file) { return StaysUnopened(file); }) {}

  /// A subclass must call this at the end of its constructor. If the table's manifests can be ranked, it lists only the
  /// best of them, and adds the others to `found_` as zones. If not, it lists all files.
  void ListFirstFiles(const Ranking& ranking);

  /// Returns the ranking that orders and skips the zones. The subclass owns it, and any thread may ask for it.
  virtual const Ranking& ranking() const = 0;
  /// May skip and remove some zones of the few files that a thread has just judged, while those are still in the CPU's
  /// cache. It is called without the lock, by several threads at once.
  virtual void SkipEarly(std::vector<RankedZone>& /*some*/) const {}
  /// Decides in which order to visit `found_.zones`, which don't move from then on. It is called once, with the lock
  /// held.
  virtual void Plan() = 0;
  /// Does what `Next` does, once `Plan` has run. It is called with the lock held, and may return without it.
  virtual Assignment NextOfPlan(std::unique_lock<std::mutex>& lock, RowMatcher& matcher, uint64_t last_batch) = 0;

  /// Returns the next batch number. It is never 0, which is the last batch of a thread that has had none.
  uint64_t NewBatch() { return ++batches_; }

  /// Skips the first zones for as long as they can't win, and says whether any are left.
  bool HasCandidate(std::deque<const RankedZone*>& zones) const;

  /// Returns how many row groups to prefetch from a remote store. The more have `ended` without ruling out the rest,
  /// the likelier it is that the next ones are needed too.
  size_t CountToFetchEarly(size_t ended) const;
  /// Prefetches those of the first `count` zones that are row groups, and may still win.
  void FetchFirst(const std::deque<const RankedZone*>& zones, size_t count) const;

  /// Replaces the first zone, which is an unopened file or a manifest, by its parts. Returns whether any may win.
  bool OpenFirst(std::unique_lock<std::mutex>& lock, std::deque<const RankedZone*>& zones, RowMatcher& matcher);
  /// Must be called before a row group is read. Returns false if its file has been replaced since its footer was
  /// judged. The row groups of the new version are then the first of `zones`.
  bool Pin(std::unique_lock<std::mutex>& lock, const RankedZone& zone, std::deque<const RankedZone*>& zones);
  /// Returns the row groups of the file that has replaced this zone's file. Only the first call for a file gives any.
  RankedZones OpenSuccessor(const RankedZone& zone);
  /// Puts the `opened` zones that may win at the front of `zones`, best first. Returns whether there were any.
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
  /// Replaces the first zones, which are files that were ranked by their names alone, by their row groups.
  bool OpenBestFiles(std::unique_lock<std::mutex>& lock, std::deque<const RankedZone*>& zones);
  /// Replaces the best manifests among `zones` by their files, and sorts `zones` again. Returns whether any of those
  /// files may win.
  bool ListBestManifests(std::unique_lock<std::mutex>& lock, std::deque<const RankedZone*>& zones, RowMatcher& matcher);

  FileOpener opener_;
  size_t first_file_count_ = 0;  ///< The files that are judged before `Plan`. Later ones come from `ListBestManifests`.
  size_t manifests_listed_ = 0;
  /// On an object store each footer costs a request, so files are ranked by their Hive keys where those come first.
  bool ranks_by_names_ = false;
  size_t files_opened_late_ = 0;
  std::deque<RankedZones> opened_;  ///< Owns the zones that `AddFirst` has listed.
  size_t next_file_ = 0;
  bool is_planned_ = false;
  uint64_t batches_ = 0;
};

}  // namespace winnow
