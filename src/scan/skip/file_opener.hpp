#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <mutex>

#include "io/io_task.hpp"
#include "scan/skip/file_pruner.hpp"

namespace winnow {

/// Opens and prunes a table's files. Each must be asked for once, and roughly in order. For a remote table it
/// prefetches the next footers, and the more files have been taken, the further ahead it goes. Thread-safe.
class FileOpener {
 public:
  /// What to do with a file that `JudgeUnopened` has not ruled out.
  using Open = PrunedFile (*)(ScanContext& context, size_t file, const SatisfiedFilters& satisfied);

  /// The files that `is_left_out` picks are never asked for.
  FileOpener(ScanContext& context, Open open, std::function<bool(size_t)> is_left_out = nullptr)
      : context_(context), open_(open), is_left_out_(std::move(is_left_out)) {}

  PrunedFile Prune(size_t file, RowMatcher& matcher);

 private:
  ScanContext& context_;
  Open open_;
  std::function<bool(size_t)> is_left_out_;

  std::mutex mutex_;
  /// A file before `next_` that is not here was ruled out, left out or taken.
  std::map<size_t, IoTask<PrunedFile>> on_their_way_;
  size_t next_ = 0;
  size_t taken_ = 0;
};

}  // namespace winnow
