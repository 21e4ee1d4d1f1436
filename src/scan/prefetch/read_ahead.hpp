#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "io/input_file.hpp"
#include "io/io_task.hpp"

namespace winnow {

/// The I/O pool and the memory budget with which a scan prefetches from a remote table. Thread-safe.
class ReadAhead {
 public:
  /// How many files or row groups a scan may have on their way, beyond those that it is reading. More would hide more
  /// latency, but waste more requests when the scan stops early.
  static constexpr size_t kMaxAhead = 32;

  ReadAhead(std::unique_ptr<IoPool> pool, Allocator& allocator, uint64_t budget)
      : pool_(std::move(pool)), allocator_(allocator), budget_(budget) {}

  IoPool& pool() const { return *pool_; }
  /// Whether less than half of the budget is in use. The other half is kept for the row groups that are being read.
  bool has_room_to_spare() const { return *bytes_held_ < budget_ / 2; }

  // These count the row groups that were searched, and those of them that needed their output columns too.
  void NoteSearch() { ++searches_; }
  void NoteOutput() { ++outputs_; }
  bool has_mostly_needed_output() const { return outputs_ > 1 && 2 * outputs_ > searches_; }

 private:
  friend class FetchedRanges;

  std::unique_ptr<IoPool> pool_;
  Allocator& allocator_;
  uint64_t budget_;
  std::shared_ptr<std::atomic<uint64_t>> bytes_held_ = std::make_shared<std::atomic<uint64_t>>(0);
  std::atomic<uint64_t> searches_ = 0;
  std::atomic<uint64_t> outputs_ = 0;
};

/// The parts of one remote file that are on their way or at hand, by the row group that they are for. Thread-safe.
class FetchedRanges {
 public:
  /// Starts to fetch the ranges that it doesn't have yet, as far as the budget goes. Neighbours share a request.
  void Fetch(size_t row_group, std::vector<ByteRange> ranges, const std::shared_ptr<InputFile>& file, ReadAhead& ahead);
  bool HasAny(size_t row_group) const;
  /// Waits for a range and copies it to `out`. Returns false if the range was never asked for.
  bool TryRead(size_t row_group, ByteRange range, uint8_t* out) const;
  void Drop(size_t row_group);

 private:
  struct Piece;

  std::shared_ptr<const Piece> Find(size_t row_group, ByteRange range) const;

  mutable std::mutex mutex_;
  std::map<size_t, std::vector<std::shared_ptr<const Piece>>> pieces_;
};

}  // namespace winnow
